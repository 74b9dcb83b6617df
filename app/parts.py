"""What a report is made of. Every layer uses these types, and so does the child process that loads no store."""

from dataclasses import dataclass
from typing import Any, TypedDict


@dataclass(frozen=True, slots=True)
class Parts:
    """What a reporter gives. None stands for a part that was not given."""

    text: str | None = None
    kernel: str | None = None
    options: str | None = None
    """In stored contents, None means those in the log, and "" means none at all."""
    headers: dict[str, str] | None = None
    files: dict[str, dict[str, Any]] | None = None
    """How the kernel, under "", and each header were named and saved, so that a fix applies to those files."""

    @property
    def size(self) -> int:
        """About how many characters there are."""
        return sum(len(part) for part in (self.text, self.kernel, *(self.headers or {}).values()) if part)


class LoggedWith(TypedDict):
    """The kernel and the options that produced a report's log."""

    kernel: str | None
    options: str | None


@dataclass(frozen=True, slots=True)
class Contents(Parts):
    """The parts with all else that their diagnosis depends on. This is what is stored."""

    text: str = ""
    patterns: dict[str, Any] | None = None
    """The project's own families."""
    build_log: str | None = None
    """A worker's log. It is stored only if the diagnosis came from it."""
    logged_with: LoggedWith | None = None
    """Set once the kernel or the options have been revised since the log."""
    log_start: int | None = None
    """How many lines of the text come before the latest log. They are about an earlier version of the kernel."""
    failed_on: list[str] | None = None
    """The targets that showed the report's failure before the kernel was revised."""
