"""Carries places and edits from an unwrapped source back to the file that holds it in string literals."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from worker.sources.model import SOURCE
from worker.sources.unwrap import Chunk, chunks, escapes, unwrap
from worker.syntax.edits import Edit, edited
from worker.syntax.tokens import LAYOUT, tokenize

_OPENS_LINE = re.compile(r"""[ \t]*(?:\+[ \t]*)?["']""")
_CLOSES_LINE = re.compile(r"""["'][ \t]*\+?[ \t]*\\?\r?\n""")
_BETWEEN_LINES = re.compile(r"""["'][ \t]*\+?[ \t]*\\?\r?\n[ \t]*(?:\+[ \t]*)?["']""")
_CONTINUATION = re.compile(r"\\\r?\n")
_LONGEST_INDENT = 200


class Wrapped:
    """A file's text and the source in it."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._chunks = [chunk for chunk in chunks(text) if chunk.text] or [Chunk("", 0, 0)]
        self._starts = [0, *accumulate(len(chunk.text) for chunk in self._chunks)][:-1]
        self._escapes: dict[int, tuple[array[int], array[int]]] = {}

    def offset(self, offset: int) -> int:
        """Where a character of the source stands in the file."""
        return self._offset_in(bisect_right(self._starts, offset) - 1, offset)

    def edited(self, edits: list[Edit]) -> str | None:
        """The file's text with these edits of the source. None if they cannot be written into its literals."""
        if self._chunks[0].quoting == "macro" and any("#" in edit.text for edit in edits):
            return None  # The host's preprocessor would take a directive in a macro's argument for its own.
        text = edited(self._text, (each for edit in edits for each in self._in_the_file(edit)))
        meant = edited("".join(chunk.text for chunk in self._chunks), edits)
        return text if _code(unwrap(text)) == _code(meant) else None

    def _offset_in(self, index: int, offset: int) -> int:
        chunk = self._chunks[index]
        if index not in self._escapes:
            read, written = self._escapes[index] = array("q", [self._starts[index]]), array("q", [chunk.start])
            for escape, value in escapes(chunk, self._text):
                read.append(read[-1] + escape.start() - written[-1] + len(value))
                written.append(escape.end())
        read, written = self._escapes[index]
        last = bisect_right(read, offset) - 1
        return min(written[last] + offset - read[last], chunk.end)

    def _in_the_file(self, edit: Edit) -> Iterator[Edit]:
        """The new text goes into the first literal. The quotes of the others stay, unless their whole line can go."""
        first = bisect_right(self._starts, edit.start) - 1
        if first and self._chunks[first].quoting == "added":
            first -= 1
        last = max(bisect_right(self._starts, edit.end - 1) - 1, first)
        for index in range(first, last + 1):
            chunk, start = self._chunks[index], self._starts[index]
            span = self._offset_in(index, max(edit.start, start)), self._offset_in(index, edit.end)
            text = self._quoted(edit.text, index) if index == first else ""
            if span[1] == chunk.end and edit.text.endswith("\n"):
                text = text.removesuffix(self._line_break(index)) if chunk.quoting == "short" else text
            if not text and span == (chunk.start, chunk.end):
                span = self._own_line(chunk) or span
            yield Edit(SOURCE, *span, text)

    def _own_line(self, chunk: Chunk) -> tuple[int, int] | None:
        start = self._text.rfind("\n", max(chunk.start - _LONGEST_INDENT, 0), chunk.start) + 1
        end = _CLOSES_LINE.match(self._text, chunk.end)
        return (start, end.end()) if end and _OPENS_LINE.fullmatch(self._text, start, chunk.start) else None

    def _quoted(self, text: str, index: int) -> str:
        chunk = self._chunks[index]
        if chunk.doubles_braces:
            text = text.replace("{", "{{").replace("}", "}}")
        if chunk.quoting == "verbatim":
            return text.replace('"', '""')
        if chunk.quoting in ("long", "short"):
            text = text.replace("\\", "\\\\")
        if chunk.quoting != "short":
            return text
        quote = self._text[chunk.start - 1]
        text = text.replace(quote, "\\" + quote).replace("\r", "\\r")
        return text.replace("\n", "\\n" + self._line_break(index)) if "\n" in text else text

    def _line_break(self, index: int) -> str:
        """What the file writes between two lines of the source: a new literal, a continuation or nothing."""
        chunk = self._chunks[index]
        for neighbour in (chunk, self._chunks[max(index - 1, 0)]):
            if between := _BETWEEN_LINES.match(self._text, neighbour.end):
                return between[0]
        continued = _CONTINUATION.search(self._text, chunk.start, chunk.end)
        return continued[0] if continued else ""


def _code(source: str) -> list[str]:
    return [token.text for token in tokenize(source) if token.kind not in LAYOUT]
