"""Shows how far a check has come: one line that is rewritten on a terminal, and a line for each job in a log."""

from typing import Self, TextIO

from app.cli.terminal import Page
from worker.check.builder import Step

_CLEAR_LINE = "\r\x1b[K"


class Progress:
    """Leaves a terminal's line empty at the end."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._stream.isatty():
            print(_CLEAR_LINE, end="", file=self._stream, flush=True)

    def show(self, step: Step) -> None:
        """Say that a job has ended."""
        page = Page(self._stream)
        found = "a fix to prove" if step.result.changes else "no fix"
        outcome = found if step.stage == "Fixing" else step.result.verdict
        label = " ".join(step.task.unit.entry.label.split())
        page.line(f"{step.stage} {step.done}/{step.total}: {label} on {step.task.target.id}: {outcome}")
        line = _CLEAR_LINE + page.lines[0][: page.width - 1] if self._stream.isatty() else page.lines[0] + "\n"
        print(line, end="", file=self._stream, flush=True)
