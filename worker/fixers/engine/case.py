"""What a fixer is given: a failed program, its errors tied to its words, and a compiler for further builds."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from worker import clock
from worker.model import Compiler, Outcome, Program
from worker.sources.places import messages_about
from worker.sources.staging import without_line_marks
from worker.syntax.tree import Tree
from worker.syntax.words import File, Word

_MOST_ERRORS = 500
_LARGE = 50_000
_DRIVER_FILE = re.compile(r"<(?:built-in|command[ -]line|scratch space)>|\.(?:h|inc|hpp)$")


class ExhaustedError(Exception):
    """The search has used its builds or its time."""


class Budget:
    """A compiler that builds each program once, and only so many of them for so long."""

    def __init__(self, compiler: Compiler, builds: int, deadline: float) -> None:
        self._compiler = compiler
        self._outcomes: dict[int, Outcome] = {}
        self._files: dict[str, File] = {}
        self.builds = builds
        self.deadline = deadline

    def check(self) -> None:
        """Raise if time is up."""
        if clock.now() > self.deadline:
            raise ExhaustedError

    def parse(self, name: str, text: str) -> File:
        """A file's syntax. The original's is kept, since a step changes few files and headers can be very large."""
        original = self._files.get(name) or self._files.setdefault(name, File.parse(name, text))
        return original if original.text == text else File.parse(name, text)

    def build(self, program: Program) -> Outcome:
        """Build a program, or raise `ExhaustedError`."""
        self.check()
        if (key := identify(program)) not in self._outcomes:
            if self.builds <= 0:
                raise ExhaustedError
            self.builds -= 1
            self._outcomes[key] = self._compiler.build(program)
        return self._outcomes[key]


def identify(program: Program) -> int:
    """A hash that stands for a program, so that large ones need not be kept."""
    return hash((program.source, program.options, *program.headers.items()))


@dataclass(slots=True)
class Error:
    """A compiler's error. `file` is None where it has no place, or one in the driver's own headers."""

    text: str
    file: File | None = None
    line: int = 0
    offset: int = 0
    notes: list[str] = field(default_factory=list)

    @property
    def word(self) -> Word | None:
        """The word that it points at, or the next."""
        return self.file.word_from(self.offset) if self.file else None

    @property
    def on_line(self) -> list[Word]:
        """The words of its line; of a very long line, those nearby."""
        if not self.file:
            return []
        start, end = self.file.line_range(self.line)
        return self.file.between(max(start, self.offset - 500), min(end, self.offset + 500))


class Case:
    """One failed build."""

    def __init__(self, program: Program, outcome: Outcome, compiler: Budget) -> None:
        self.program = program
        self.outcome = outcome
        self.compiler = compiler

    @cached_property
    def tree(self) -> Tree:
        """The program's syntax."""
        return Tree(self.program, self.compiler.check, self.compiler.parse)

    @cached_property
    def errors(self) -> list[Error]:
        """The errors, in order. A log without any, such as a linker's, counts as one with no place."""
        found: list[Error] = []
        for message in messages_about(self._log_with_true_lines(), self.program.headers):
            if message.severity == "error" and len(found) < _MOST_ERRORS:
                error = Error(message.text[:1000], notes=[note.text for note in message.notes])
                if message.line and (file := self._file(message.file or "")):
                    error.file, error.line = file, message.line
                    error.offset = file.offset(message.line, message.column or 1)
                found.append(error)
        return found or [Error(self.outcome.log[:1000])]

    @property
    def first(self) -> Error:
        """The error to mend. The others may follow from it."""
        return self.errors[0]

    @property
    def truncated(self) -> bool:
        """Whether the compiler stopped listing errors."""
        return "too many errors" in self.outcome.log or len(self.errors) == _MOST_ERRORS

    def matching(self, pattern: re.Pattern[str]) -> Iterator[tuple[Word, re.Match[str]]]:
        """If the first error matches, the word and the match of each error that does."""
        if pattern.search(self.first.text):
            for error in self.errors:
                self.compiler.check()
                if (match := pattern.search(error.text)) and (word := error.word):
                    yield word, match

    def forget(self) -> None:
        """Free a large program's syntax while the search goes on from a later case. It is read again if needed."""
        if len(self.program.source) + sum(map(len, self.program.headers.values())) > _LARGE:
            del self.errors
            vars(self).pop("tree", None)

    def _log_with_true_lines(self) -> str:
        """`#line` makes places useless, so a program that has one is built again without."""
        source, headers = self.program.source, self.program.headers
        plain = Program(
            without_line_marks(source), self.program.options, {k: without_line_marks(v) for k, v in headers.items()}
        )
        return self.outcome.log if plain == self.program else self.compiler.build(plain).log

    def _file(self, path: str) -> File | None:
        path = "/" + path.replace("\\", "/")
        if names := [name for name in self.tree.headers if path.endswith("/" + name)]:
            return self.tree.headers[max(names, key=len)]
        return None if _DRIVER_FILE.search(path) else self.tree.source
