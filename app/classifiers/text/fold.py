"""Lay a paste out for reading: the deciding lines marked, stack traces and far-off noise folded."""

import re
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from app.classifiers.model import Diagnosis
from app.classifiers.text.clean import split_lines, strip_colour

Kind = Literal["shown", "stack", "noise"]
Mark = Literal["deciding", "evidence"]

_BEFORE, _AFTER = 6, 8
_SHORTEST_FOLD = 4
_SHOWN_UNMARKED = 60
_SEARCHED_WHOLE = 1000
_MAX_FOLDED = 400
_MAX_FOLDS_WITH_LINES = 12
_MAX_LINE = 3000
_FRAME = re.compile(
    r"""[>\s]{0,40}+(?:
        at\ [\w.$<>/`]++[ (] | \.\.\.\ \d++\ more                          # Java, .NET
      | (?:at|in)\ \S++:\d | from\ /\S++:\d | File\ "[^"]++",\ line\ \d    # Rust, Julia, Ruby, Python
      | \#\d{1,3}\ ++\S | frame\ \#\d | \d{1,3}\ ++\S++\ ++0x[0-9a-f]      # gdb, lldb, macOS
      | \[?\d{1,3}\]?:?\ ++(?:0x[0-9a-f]|\S*?(?:\(\S*\+0x|::\w))           # numbered frames
      | \S*?\(\w*+\+0x[0-9a-f]++\)                                         # glibc's backtrace
    )""",
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Line:
    """A line of the paste, numbered as submitted."""

    number: int
    text: str
    mark: Mark | None = None


@dataclass(frozen=True, slots=True)
class Segment:
    """Consecutive lines that are shown, or folded away together."""

    kind: Kind
    lines: list[Line]
    omitted: int = 0
    """How many more lines follow these in the fold. They are left out to keep a page small."""


def log_view(text: str, diagnosis: Diagnosis) -> list[Segment]:
    """The segments of a redacted paste."""
    lines, marks = split_lines(text.rstrip()), _marks(diagnosis)
    near = {number for marked in marks for number in range(marked - _BEFORE, marked + _AFTER + 1)}
    near = near or set(range(1, _SHOWN_UNMARKED + 1))
    kinds: list[Kind] = ["shown" if number in near else "noise" for number in range(1, len(lines) + 1)]
    searched = near if len(lines) > _SEARCHED_WHOLE else set(range(1, len(lines) + 1))
    for number in _stack_lines(lines, searched) - marks.keys():
        kinds[number - 1] = "stack"
    segments: list[Segment] = []
    start = 0
    for kind, length in _runs(kinds):
        budget = _MAX_FOLDED if len(segments) < 2 * _MAX_FOLDS_WITH_LINES else _SHORTEST_FOLD
        kept = length if kind == "shown" else min(length, budget)
        numbers = range(start + 1, start + kept + 1)
        segments.append(Segment(kind, [Line(n, _readable(lines[n - 1]), marks.get(n)) for n in numbers], length - kept))
        start += length
    return segments


def _marks(diagnosis: Diagnosis) -> dict[int, Mark]:
    groups = [finding.evidence for finding in diagnosis.findings] or [diagnosis.evidence]
    marks: dict[int, Mark] = {item.line: "evidence" for evidence in groups for item in evidence}
    return marks | {evidence[0].line: "deciding" for evidence in groups if evidence}


def _stack_lines(lines: list[str], near: set[int]) -> set[int]:
    """The lines of each stack trace that reaches into `near`. In a long log any other is in a fold already."""
    frames: set[int] = set()
    for number in near:
        for step in (1, -1):
            at = number if step == 1 else number - 1
            while 1 <= at <= len(lines) and at not in frames and _in_stack(lines, at - 1):
                frames.add(at)
                at += step
    return frames


def _in_stack(lines: list[str], index: int) -> bool:
    python_source = index > 0 and lines[index - 1].lstrip().startswith('File "') and lines[index].startswith("    ")
    return python_source or _FRAME.match(lines[index][:400]) is not None


def _runs(kinds: list[Kind]) -> list[tuple[Kind, int]]:
    """Each kind with its length. A fold too short to be worth a click is shown."""
    runs: list[tuple[Kind, int]] = []
    for kind, group in groupby(kinds):
        length = sum(1 for _ in group)
        shown_as = kind if length >= _SHORTEST_FOLD else "shown"
        runs.append((shown_as, length + (runs.pop()[1] if runs and runs[-1][0] == shown_as else 0)))
    return runs


def _readable(line: str) -> str:
    line = strip_colour(line[: 2 * _MAX_LINE]).rstrip()
    return line if len(line) <= _MAX_LINE else f"{line[:_MAX_LINE]} …"
