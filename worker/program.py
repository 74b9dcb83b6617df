"""What is built, what comes of a build, and the one method that fixers and the reducer need of a target."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol


@dataclass(frozen=True, slots=True)
class Program:
    """A kernel's source, its build options and the headers that it includes, by relative path."""

    source: str
    options: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Outcome:
    """How one build ended. The log is raw: places in it match the program's lines and columns."""

    state: Literal["built", "failed", "crashed", "timeout"]
    log: str = ""
    status: int | None = None


class Compiler(Protocol):
    """One target, warm, in a sandbox that serves one submitter."""

    def build(self, program: Program) -> Outcome:
        """Build a program. A crash or a hang is an outcome, and the next build still works."""
        ...
