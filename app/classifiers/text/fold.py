"""Lay a paste out for reading: the deciding lines marked, stack traces and far-off noise folded."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Literal

from app.classifiers.model import Diagnosis
from app.classifiers.text.clean import line_end, strip_colour

Kind = Literal["shown", "stack", "noise"]
Mark = Literal["deciding", "evidence"]

_BEFORE, _AFTER = 6, 8
_SHORTEST_FOLD = 4
_SHOWN_UNMARKED = 60
_SEARCHED_WHOLE = 1000
_MAX_FOLDED = 400
_MAX_FOLDS_WITH_LINES = 12
_MAX_FRAMES = 2000
_MAX_LINE = 3000
_BLOCK = 16 * 1024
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


class _Lines:
    """A text's lines by number. Only the blocks that are looked at are split, so a long text costs little more."""

    def __init__(self, text: str) -> None:
        self._text, self._end = text, line_end(text)
        self._starts, self._first_numbers = [0], [1]
        while (cut := text.find(self._end, self._starts[-1] + _BLOCK)) >= 0:
            self._first_numbers.append(self._first_numbers[-1] + text.count(self._end, self._starts[-1], cut + 1))
            self._starts.append(cut + 1)
        self.count = self._first_numbers[-1] + text.count(self._end, self._starts[-1])
        self._starts.append(len(text))
        self._blocks: dict[int, list[str]] = {}

    def __getitem__(self, number: int) -> str:
        block = bisect_right(self._first_numbers, number) - 1
        if block not in self._blocks:
            self._blocks[block] = self._text[self._starts[block] : self._starts[block + 1]].split(self._end)
        return self._blocks[block][number - self._first_numbers[block]]


def log_view(text: str, diagnosis: Diagnosis) -> list[Segment]:
    """The segments of a redacted paste. It is quick enough for a request's own thread, even at the size limit."""
    lines, marks = _Lines(text.rstrip()), _marks(diagnosis)
    near = {number for marked in marks for number in range(marked - _BEFORE, marked + _AFTER + 1)}
    near = near or set(range(1, _SHOWN_UNMARKED + 1))
    kinds: dict[int, Kind] = {number: "shown" for number in near if 1 <= number <= lines.count}
    searched = near if lines.count > _SEARCHED_WHOLE else set(range(1, lines.count + 1))
    kinds.update(dict.fromkeys(_stack_lines(lines, searched) - marks.keys(), "stack"))
    segments: list[Segment] = []
    start = 0
    for kind, length in _runs(kinds, lines.count):
        budget = _MAX_FOLDED if len(segments) < 2 * _MAX_FOLDS_WITH_LINES else _SHORTEST_FOLD
        kept = length if kind == "shown" else min(length, budget)
        numbers = range(start + 1, start + kept + 1)
        segments.append(Segment(kind, [Line(n, _readable(lines[n]), marks.get(n)) for n in numbers], length - kept))
        start += length
    return segments


def _marks(diagnosis: Diagnosis) -> dict[int, Mark]:
    groups = [finding.evidence for finding in diagnosis.findings] or [diagnosis.evidence]
    marks: dict[int, Mark] = {item.line: "evidence" for evidence in groups for item in evidence}
    return marks | {evidence[0].line: "deciding" for evidence in groups if evidence}


def _stack_lines(lines: _Lines, near: set[int]) -> set[int]:
    """The lines of each stack trace that reaches into `near`. In a long log any other is in a fold already."""
    frames: set[int] = set()
    for number in near:
        for step in (1, -1):
            at = number if step == 1 else number - 1
            while 1 <= at <= lines.count and len(frames) < _MAX_FRAMES and at not in frames and _in_stack(lines, at):
                frames.add(at)
                at += step
    return frames


def _in_stack(lines: _Lines, number: int) -> bool:
    line = lines[number][:400]
    python_source = number > 1 and lines[number - 1][:400].lstrip().startswith('File "') and line.startswith("    ")
    return python_source or _FRAME.match(line) is not None


def _runs(kinds: dict[int, Kind], count: int) -> list[tuple[Kind, int]]:
    """Each kind with its length. A line without a kind is noise. A fold too short to be worth a click is shown."""
    stretches: list[tuple[Kind, int]] = []
    for before, number in pairwise([0, *sorted(kinds), count + 1]):
        if number > before + 1:
            stretches.append(("noise", number - before - 1))
        if number <= count:
            stretches.append((kinds[number], 1))
    joined = _joined(stretches)
    return _joined([(kind if length >= _SHORTEST_FOLD else "shown", length) for kind, length in joined])


def _joined(runs: list[tuple[Kind, int]]) -> list[tuple[Kind, int]]:
    return [(kind, sum(length for _, length in group)) for kind, group in groupby(runs, key=lambda run: run[0])]


def _readable(line: str) -> str:
    line = strip_colour(line[: 2 * _MAX_LINE]).rstrip()
    return line if len(line) <= _MAX_LINE else f"{line[:_MAX_LINE]} …"
