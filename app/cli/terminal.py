"""Text for a terminal, safe whatever a log or a kernel holds."""

import os
import shutil
import sys
import textwrap
from typing import TextIO

from app.classifiers.text.printable import printable

_WIDEST = 100


class Page:
    """Lines of output. All text passes through `line`, so a log's escape codes never reach the terminal."""

    def __init__(self, stream: TextIO) -> None:
        self.lines: list[str] = []
        self.styled = stream.isatty() and not os.environ.get("NO_COLOR")
        self.width = max(min(shutil.get_terminal_size().columns, _WIDEST), 40) if stream.isatty() else _WIDEST

    def line(self, text: str = "", *, bold: bool = False) -> None:
        """Add a line as it is."""
        text = printable(text, "\ufffd")
        self.lines.append(f"\x1b[1m{text}\x1b[0m" if bold and self.styled else text)

    def prose(self, text: str, indent: str = "", *, bold: bool = False) -> None:
        """Add a paragraph, wrapped. `indent` leads its first line, and as many spaces lead the others."""
        for line in textwrap.wrap(text, self.width, initial_indent=indent, subsequent_indent=" " * len(indent),
                                  break_long_words=False, break_on_hyphens=False):  # fmt: skip
            self.line(line, bold=bold)

    def heading(self, text: str) -> None:
        """Add a blank line and a title."""
        self.line()
        self.line(text, bold=True)

    def table(self, rows: list[tuple[str, ...]], indent: str = "") -> None:
        """Add rows in aligned columns."""
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            self.line((indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))).rstrip())


def write(text: str) -> None:
    """Print a line. A console that lacks a character gets a question mark rather than a crash."""
    sys.stdout.buffer.write(f"{text}\n".encode(sys.stdout.encoding or "utf-8", "replace"))
    sys.stdout.buffer.flush()


def tell(message: str) -> None:
    """Print a message on standard error. It may name a file, and a file's name may hold escape codes."""
    print(printable(message, "?"), file=sys.stderr)
