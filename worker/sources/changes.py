"""Splits a change of a program among the files that the program was made of."""

import difflib
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from worker.model import Program
from worker.sources.literals import Wrapped
from worker.sources.model import SOURCE, GivenFile, Layout
from worker.syntax.edits import Edit, edited


class NotWritableError(Exception):
    """The change cannot be written into the files, as when it alters a value that the host splices in."""


class FileChange(NamedTuple):
    """A file's text, or the prelude's, before and after."""

    file: GivenFile
    old: str
    new: str


def changed_files(old: Program, new: Program, layout: Layout) -> list[FileChange]:
    """The files that must change for `old` to become `new`. Raises NotWritableError."""
    changes = list(_in_the_parts(old.source, new.source, layout)) if old.source != new.source else []
    changes += [FileChange(layout.header(name).file, text, new.headers[name]) for name, text in old.headers.items()]
    return list({change.file.name: change for change in changes if change.old != change.new}.values())


def lines(text: str) -> list[str]:
    """As `patch` counts them: only a line feed ends a line."""
    return re.findall(r"[^\n]*+\n|[^\n]++", text)


def edits_between(old: str, new: str) -> Iterator[Edit]:
    """Edits that turn one text into the other: of whole lines, or of the part of a line that differs."""
    was, now = lines(old), lines(new)
    head, tail = common_ends(was, now)
    offsets = [0, *accumulate(map(len, was))]
    was, now = was[head : len(was) - tail], now[head : len(now) - tail]
    for kind, i1, i2, j1, j2 in difflib.SequenceMatcher(None, was, now).get_opcodes():
        # A changed line is paired with its new form, so that it stays in its own file and string literal.
        while kind == "replace" and i1 < i2 and j1 < j2:
            if i2 - i1 == j2 - j1 or _are_alike(was[i1], now[j1]):
                yield _within_line(offsets[head + i1], was[i1], now[j1])
                i1, j1 = i1 + 1, j1 + 1
            elif _are_alike(was[i2 - 1], now[j2 - 1]):
                i2, j2 = i2 - 1, j2 - 1
                yield _within_line(offsets[head + i2], was[i2], now[j2])
            else:
                break
        if kind != "equal" and (i1 < i2 or j1 < j2):
            yield Edit(SOURCE, offsets[head + i1], offsets[head + i2], "".join(now[j1:j2]))


def _are_alike(old: str, new: str) -> bool:
    return 2 * sum(common_ends(old.strip(), new.strip())) >= len(old.strip())


def _within_line(start: int, old: str, new: str) -> Edit:
    left, right = common_ends(old, new)
    return Edit(SOURCE, start + left, start + len(old) - right, new[left : len(new) - right])


def common_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many lines or characters are the same at the start, and how many more at the end."""
    head = _common(old, new)
    return head, _common(old[head:][::-1], new[head:][::-1])


def _common(old: Sequence[str], new: Sequence[str]) -> int:
    return next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def _in_the_parts(old: str, new: str, layout: Layout) -> Iterator[FileChange]:
    starts, parts = zip(*layout.parts_of(old), strict=True)
    if len(parts) == 1 and not parts[0].wrapped:
        yield FileChange(parts[0].file, old, new)
        return
    by_part: dict[int, list[Edit]] = {}
    for edit in edits_between(old, new):
        first = bisect_right(starts, edit.start) - 1
        for index in range(first, max(bisect_right(starts, edit.end - 1), first + 1)):
            start, end = (min(max(at - starts[index], 0), parts[index].length) for at in (edit.start, edit.end))
            by_part.setdefault(index, []).append(Edit(SOURCE, start, end, edit.text * (index == first)))
    for index, edits in by_part.items():
        part = parts[index]
        if part.wrapped is None:
            text = old[starts[index] : starts[index] + part.length]
            yield FileChange(part.file, text, edited(text, edits))
        elif (written := Wrapped(part.wrapped).edited(edits)) is not None:
            yield FileChange(part.file, part.wrapped, written)
        else:
            raise NotWritableError
