"""Rewrites the places in a compiler's log to the names and lines of the files as they were given."""

import re
from bisect import bisect_right

from worker.sources.literals import Wrapped
from worker.sources.model import Layout, Part
from worker.syntax.words import File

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


def _read(part: Part, text: str) -> tuple[File, Wrapped | None]:
    return (File("", part.wrapped), Wrapped(part.wrapped)) if part.wrapped else (File("", text), None)
