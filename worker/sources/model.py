"""How a program's texts relate to the files that it was made of."""

import codecs
from dataclasses import dataclass, field
from typing import Self

from app.classifiers.text.decode import TextFile
from worker.serialize import Record

SOURCE = ""
"""Stands for the program's source wherever headers are known by name."""

DEFAULT_NAME = "kernel.cl"
"""What a source with no file name is called."""

PRELUDE_NAME = "<prelude>"


@dataclass(frozen=True, slots=True)
class GivenFile(Record):
    """A file's name in logs and diffs, and how it was saved."""

    name: str = DEFAULT_NAME
    encoding: str = "utf_8"
    bom: bool = False

    @classmethod
    def of(cls, name: str, data: bytes, decoded: TextFile) -> Self:
        """The file whose bytes `decode_file` has read. A wide encoding is named with its byte order."""
        order = "_be" if data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)) else "_le"
        return cls(name, decoded.encoding + order * (decoded.encoding in ("utf_16", "utf_32")), decoded.bom)


@dataclass(frozen=True, slots=True)
class Part(Record):
    """One of the files that are joined into the source, or the prelude."""

    file: GivenFile
    length: int
    """How many characters of the source it gives. A line end that joining adds after it is not counted."""
    wrapped: str | None = None
    """The file's text, if the source was taken out of string literals in it."""


@dataclass(frozen=True, slots=True)
class Header(Record):
    """An included file."""

    file: GivenFile
    path: str
    """Where it lies in the sandbox, among the other headers."""


@dataclass(frozen=True, slots=True)
class Layout(Record):
    """What it takes to build a program away from its files, and to speak of it in their names and lines.

    `Layout()` is a source with no name, whose headers the compiler finds by their names.
    """

    parts: list[Part] = field(default_factory=list)
    headers: dict[str, Header] = field(default_factory=dict)
    """By their names in the program."""
    includes: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    """For the source and each header: what follows `#include`, and the header that it means each time it occurs."""
    folders: list[str] = field(default_factory=list)
    """The sandbox's include path, for an `#include` whose file depends on `#if`s."""
    home: str = ""
    """The folder that relative names start from, where the files are this machine's."""

    def parts_of(self, source: str) -> list[tuple[int, Part]]:
        """Each part, after its offset in the unchanged source."""
        placed, start = [], 0
        for part in self.parts or [Part(GivenFile(), len(source))]:
            placed.append((start, part))
            start += part.length
            start += not source.endswith("\n", 0, start)
        return placed

    def header(self, name: str) -> Header:
        """A header of the program."""
        return self.headers.get(name) or Header(GivenFile(name), name)


def joined(texts: list[str]) -> str:
    """The parts' texts as one source. Each but the last ends its line."""
    return "".join(text if text.endswith("\n") else text + "\n" for text in texts[:-1]) + texts[-1]
