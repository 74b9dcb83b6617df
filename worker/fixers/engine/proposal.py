"""What a fixer returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from worker.syntax.edits import Edit


@dataclass(frozen=True, slots=True)
class Proposal:
    """A change that may mend the first error. The rebuild decides."""

    family: str
    title: str
    edits: list[Edit] = field(default_factory=list)
    caveat: str | None = None
    options: str | None = None
    """New build options, where whole options come or go."""
    choice: str | None = None
    """Names a decision that one fix makes only once, such as which OpenCL C version to build as."""


def listed(names: Iterable[str], most: int = 3) -> str:
    """Names as code in a sentence: "`a`, `b` and 2 more"."""
    unique = list(dict.fromkeys(names))
    parts = [f"`{name[:60]}`" for name in unique[:most]] + [f"{len(unique) - most} more"] * (len(unique) > most)
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
