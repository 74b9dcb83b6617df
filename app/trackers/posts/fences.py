"""Tells a post's fenced blocks from its prose, and leaves out what its readers do not see."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_OPENING = re.compile(r"\s*(`{3,}(?!.*`)|~{3,}(?!~))")
_LANGUAGE = re.compile(r"[\w+#.-]*")
_COMMENT = re.compile(r" {0,3}<!--")


@dataclass(frozen=True)
class Piece:
    """A run of lines. A fenced piece comes without its fences."""

    text: str
    fenced: bool


def pieces(text: str, *, keep_comments: bool = False) -> Iterator[Piece]:
    """Split Markdown at its fences. A fence that is never closed runs to the end, as it does on the trackers.

    Unless kept, HTML comments are left out with any fence inside them: issue templates keep their example logs there.
    """
    source = re.split(r"\r\n|\r|\n", text)
    last_end = max((number for number, line in enumerate(source) if "-->" in line), default=-1)
    lines: list[str] = []
    fence, hidden = "", False
    for number, line in enumerate(source):
        stripped = line.strip()
        if hidden or (not (fence or keep_comments) and number <= last_end and _COMMENT.match(line)):
            _, end, rest = line.partition("-->")
            hidden = not end
            lines += [rest] if end else []
        elif fence and stripped.startswith(fence) and not stripped.strip(fence[0]):
            yield _piece(lines, fence, keep_comments)
            lines, fence = [], ""
        elif not fence and (opening := _OPENING.match(line[:200])):
            yield _piece(lines, fence, keep_comments)
            # People paste straight after the fence, where a language belongs.
            first = line[opening.end() :].strip()
            lines, fence = [] if _LANGUAGE.fullmatch(first) else [first], opening[1]
        else:
            lines.append(line)
    yield _piece(lines, fence, keep_comments)


def _piece(lines: list[str], fence: str, keep_comments: bool) -> Piece:
    text = "\n".join(lines)
    if fence or keep_comments:
        return Piece(text, fenced=bool(fence))
    first, *rest = text.split("<!--")
    return Piece(first + "".join(part.partition("-->")[2] if "-->" in part else part for part in rest), fenced=False)
