"""Rewrites the places in a compiler's log to the names and lines of the files as they were given."""

import re
from bisect import bisect_right
from collections.abc import Iterable

from app.classifiers import compiler_messages
from app.classifiers.parse.messages import Message
from worker.sources.literals import Wrapped
from worker.sources.model import Layout, Part
from worker.syntax.words import File

_PLAIN_NAME = re.compile(r"[\w./+-]+")
# What drivers call a source that they were given as a string. Intel's number it.
_PLACE = re.compile(
    r"(?<![^\s=(])(?:(?:kernel|input)\.cl|<(?:kernel|source|stdin)>|\d{1,9}(?=:\d+:\d+[: >]))"
    r":(?P<line>\d{1,9})(?::(?P<column>\d{1,9}))?(?=[: >])"
)


def with_real_places(log: str, source: str, layout: Layout) -> str:
    """The log of a build of `source`. Headers have their own names and lines already."""
    if not layout.parts:
        return log
    built = File("", source)
    starts, parts = zip(*layout.parts_of(source), strict=True)
    files: dict[int, tuple[File, Wrapped | None]] = {}

    def real(match: re.Match[str]) -> str:
        offset = built.offset(int(match["line"]), int(match["column"] or 1))
        index = bisect_right(starts, offset) - 1
        if index not in files:
            files[index] = _read(parts[index], source[starts[index] :][: parts[index].length])
        file, wrapped = files[index]
        offset = min(offset - starts[index], parts[index].length)
        offset = wrapped.offset(offset) if wrapped else offset
        line = bisect_right(file.line_starts, offset)
        column = len(file.text[file.line_starts[line - 1] : offset].encode(errors="replace")) + 1
        return f"{parts[index].file.name}:{line}" + (f":{column}" if match["column"] else "")

    return _PLACE.sub(real, log)


def messages_about(log: str, names: Iterable[str]) -> list[Message]:
    """A log's messages. The parser cannot tell where a name such as `blur (1).cl` begins, so it gets a plain one."""
    odd = sorted((name for name in names if not _PLAIN_NAME.fullmatch(name)), key=len, reverse=True)
    aliases = {f"cltriage_{index}.cl": name for index, name in enumerate(odd)}
    for alias, name in aliases.items():
        log = log.replace(f"{name}:", f"{alias}:")
    messages = compiler_messages(log)
    for message in [*messages, *(note for each in messages for note in each.notes)]:
        message.file = aliases.get((message.file or "").removeprefix("./"), message.file)
    return messages


def _read(part: Part, text: str) -> tuple[File, Wrapped | None]:
    return (File("", part.wrapped), Wrapped(part.wrapped)) if part.wrapped else (File("", text), None)
