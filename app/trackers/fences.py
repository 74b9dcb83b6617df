"""Tells a post's fenced blocks from its prose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_OPENING = re.compile(r"\s*(`{3,}(?!.*`)|~{3,}(?!~))")


@dataclass(frozen=True)
class Piece:
    """A run of lines. A fenced piece comes without its fences."""

    text: str
    fenced: bool


def pieces(text: str) -> Iterator[Piece]:
    """Split Markdown at its fences. A fence that is never closed runs to the end, as it does on the trackers."""
    lines: list[str] = []
    fence = ""
    for line in re.split(r"\r\n|\r|\n", text):
        stripped = line.strip()
        closes = fence and stripped.startswith(fence) and not stripped.strip(fence[0])
        opening = None if fence else _OPENING.match(line[:200])
        if closes or opening:
            yield Piece("\n".join(lines), fenced=bool(fence))
            lines, fence = [], opening[1] if opening else ""
        else:
            lines.append(line)
    yield Piece("\n".join(lines), fenced=bool(fence))
