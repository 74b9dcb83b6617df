"""What a report is made of. Every layer uses these types, and so does the child process that loads no store."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Parts:
    """What a reporter gives. None stands for a part that was not given."""

    text: str | None = None
    kernel: str | None = None
    options: str | None = None
    headers: dict[str, str] | None = None


@dataclass(frozen=True, slots=True)
class Contents(Parts):
    """The parts with all else that their diagnosis depends on. This is what is stored."""

    text: str = ""
    patterns: dict[str, Any] | None = None
    """The project's own families."""
    build_log: str | None = None
    """A worker's log. It is stored only if the diagnosis came from it."""

    @property
    def size(self) -> int:
        """About how many characters there are."""
        return sum(
            len(part) for part in (self.text, self.kernel, self.build_log, *(self.headers or {}).values()) if part
        )
