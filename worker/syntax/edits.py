"""Changes to a program's text that leave all the rest of it as it was."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from worker.model import Program
from worker.syntax.tree import OPTIONS, SOURCE
from worker.syntax.words import File, Span, Word


@dataclass(frozen=True, slots=True)
class Edit:
    """Text that takes the place of a range of one file."""

    file: str
    start: int
    end: int
    text: str


def replace(what: Word | Span, text: str) -> Edit:
    """Put text in the place of words."""
    first, last = (what, what) if isinstance(what, Word) else (what.first, what.last)
    return Edit(first.file.name, first.start, last.end, text)


def before(word: Word, text: str) -> Edit:
    """Insert text just before a word."""
    return Edit(word.file.name, word.start, word.start, text)


def after(word: Word, text: str) -> Edit:
    """Insert text just after a word."""
    return Edit(word.file.name, word.end, word.end, text)


def wrap(span: Span, left: str, right: str) -> list[Edit]:
    """Insert text on both sides, leaving what is between open to other edits."""
    return [before(span.first, left), after(span.last, right)]


def remove(what: Word | Span) -> Edit:
    """Take words out with the blanks after them, or with their whole line if nothing else is on it."""
    first, last = (what, what) if isinstance(what, Word) else (what.first, what.last)
    file, start, end = first.file, first.start, last.end
    while file.name != OPTIONS and file.text[end : end + 1] in (" ", "\t"):
        end += 1
    if not first.directive and starts_line(first) and file.text.startswith(("\r", "\n"), end):
        start, end = start - len(file.indent(first)), file.line_range(last.line)[1]
    return Edit(file.name, start, end, "")


def starts_line(word: Word) -> bool:
    """Whether only blanks precede the word on its line."""
    return word.file.line_starts[word.line - 1] + len(word.file.indent(word)) == word.start


def line_break(word: Word) -> str:
    """What sets a new statement apart from this word's: a line of its own, or a space where statements share one."""
    return word.file.newline + word.file.indent(word) if starts_line(word) and not word.directive else " "


def prepend(file: File, line: str) -> Edit:
    """Add a first line to a file."""
    start = 1 if file.text.startswith("\ufeff") else 0
    return Edit(file.name, start, start, line + file.newline)


def edited(text: str, edits: Iterable[Edit], offset: int = 0) -> str:
    """Apply edits to text that starts at `offset` in its file. Of two that overlap, the first is kept."""
    parts, position = [], offset
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if edit.start >= position:
            parts += [text[position - offset : edit.start - offset], edit.text]
            position = edit.end
    return "".join(parts) + text[position - offset :]


def apply(program: Program, edits: Iterable[Edit]) -> Program:
    """The program after these edits."""
    by_file = defaultdict(list)
    for edit in edits:
        by_file[edit.file].append(edit)
    return Program(
        edited(program.source, by_file[SOURCE]),
        edited(program.options, by_file[OPTIONS]),
        {name: edited(text, by_file[name]) for name, text in program.headers.items()},
    )
