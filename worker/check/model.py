"""A project's programs, and what a check finds in them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from worker.model import Build, Program, Reproduction
from worker.sources.disk import Recipe
from worker.sources.model import Layout


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """One variant of one of the project's programs."""

    name: str
    recipe: Recipe
    variant: Mapping[str, str] = field(default_factory=dict)
    requires: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        """Such as `gemm [T=float]`."""
        values = ", ".join(f"{macro}={value}" for macro, value in self.variant.items())
        return f"{self.name} [{values}]" if values else self.name


@dataclass(frozen=True, slots=True, eq=False)
class Unit:
    """An entry with its files read."""

    entry: Entry
    program: Program
    layout: Layout

    @property
    def files(self) -> set[str]:
        """The names of its sources and headers."""
        return {part.file.name for part in self.layout.parts} | set(self.layout.headers)


@dataclass(frozen=True, slots=True)
class Problem:
    """One error of one program on one target."""

    program: str
    """The entry's label."""
    target: str
    family: str | None
    message: str
    file: str
    """Where the error is. One that has no place in the project's files is given the program's last source."""
    line: int | None = None
    column: int | None = None
    limitation: str | None = None
    log: tuple[str, ...] = ()
    """A few more lines of the log: the source line and the notes, or what a compiler printed before it stopped."""
    known: bool = False
    """Whether the baseline has it."""

    @property
    def fails_the_check(self) -> bool:
        """Whether it is the project's fault, and new."""
        return not (self.limitation or self.known)


@dataclass(frozen=True, slots=True)
class Checked:
    """What came of one entry."""

    entry: Entry
    reproduction: Reproduction
    problems: list[Problem] = field(default_factory=list)
    skipped: Mapping[str, list[str]] = field(default_factory=dict)
    """The targets that it was not built on, with the extensions that each lacks."""
    refusal: str | None = None
    """Why its files could not be taken."""
    gone: int = 0
    """How many of its failures in the baseline did not appear."""

    @property
    def unavailable(self) -> list[Build]:
        """The builds whose compiler could not be run."""
        return [build for build in self.reproduction.builds if build.verdict == "unavailable"]

    @property
    def tried(self) -> set[tuple[str, str]]:
        """Its label with each target for which this run has an answer."""
        built = (build.target for build in self.reproduction.builds if build.verdict != "unavailable")
        return {(self.entry.label, target) for target in (*built, *self.skipped)}


@dataclass(slots=True)
class Group:
    """The problems at one place: one that stands for them, and the names of their programs, targets and fixes."""

    shown: Problem
    programs: dict[str, None] = field(default_factory=dict)
    targets: dict[str, None] = field(default_factory=dict)
    fixes: dict[str, None] = field(default_factory=dict)

    @property
    def where(self) -> str:
        """Such as `In blur and 2 more programs, on pocl-3.1, rusticl.`"""
        first, *rest = self.programs
        more = f" and {len(rest)} more programs" if len(rest) > 1 else "".join(f" and {name}" for name in rest)
        return f"In {first}{more}, on {', '.join(self.targets)}."

    @property
    def text(self) -> str:
        """All that is known of it, a sentence a line."""
        fixes = (f"Proven fix: {title}." for title in self.fixes)
        return "\n".join(filter(None, [self.shown.message, self.where, self.shown.limitation, *fixes]))
