"""Runs the fixers or the reducer inside the sandbox. Each build is a question to the runner, which has the compiler."""

from collections.abc import Mapping
from typing import Any

from app.classifiers import diagnose_build
from worker import clock
from worker.fixers import find_fixes
from worker.model import Outcome, Program
from worker.reducer import reduce
from worker.reducer.search import MOST_BUILDS
from worker.sandbox import channel
from worker.serialize import dump, load
from worker.sources.model import Layout
from worker.syntax.tree import is_too_dense


class Searcher:
    """Answers `{"kind", "program", "failed", "seconds", "layout"}` with `{"changes"}` or `{"finished"}`.

    Before that it may send `{"build"}`, to be answered with `{"outcome", "seconds"}`, and `{"smaller"}`.
    """

    def __init__(self) -> None:
        self._headers: Mapping[str, str] = {}
        self._builds = 0

    def start(self) -> None:
        """Load the families, which the reducer needs."""
        diagnose_build("kernel.cl:1:1: error: expected ';' after expression")

    def handle(self, request: dict[str, Any]) -> dict[str, Any]:
        """Do one search."""
        program, failed = load(Program, request["program"]), load(Outcome, request["failed"])
        self._headers, self._builds = program.headers, 0
        deadline = clock.now() + request["seconds"]
        if request["kind"] == "fix":
            layout = load(Layout, request["layout"])
            return {"changes": dump(find_fixes(program, failed, self, layout=layout, deadline=deadline))}
        reduce(program, failed, self, progress=self._improved, deadline=deadline)
        return {"finished": clock.now() < deadline and self._builds < MOST_BUILDS and not is_too_dense(program)}

    def build(self, program: Program) -> Outcome:
        """Have the runner build a program."""
        self._builds += 1
        answer = self._send("build", program)
        clock.charge(answer["seconds"])
        outcome: Outcome = load(Outcome, answer["outcome"])
        return outcome

    def _improved(self, smaller: Program) -> None:
        self._send("smaller", smaller)

    def _send(self, key: str, program: Program) -> dict[str, Any]:
        """A header that has not changed is sent as null."""
        headers = {name: None if self._headers.get(name) == text else text for name, text in program.headers.items()}
        channel.send(channel.DESCRIPTOR, {key: dump(program) | {"headers": headers}})
        if (answer := channel.receive(channel.DESCRIPTOR)) is None:
            raise SystemExit
        return answer


def create(config: dict[str, Any]) -> Searcher:
    """The handler. It takes no configuration."""
    return Searcher()
