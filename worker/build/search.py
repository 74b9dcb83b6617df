"""The runner's side of a search for fixes or a reduction, which runs in a child with hard limits."""

import logging
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import app
import worker
from worker import clock
from worker.build.pool import Pool
from worker.model import Change, Compiler, Outcome, Program
from worker.sandbox.child import ChildEndedError
from worker.sandbox.spec import MIB, Limits, Spec
from worker.serialize import dump, load
from worker.sources.model import Layout
from worker.targets.toolchain import SYSTEM_PATHS, base_environment

log = logging.getLogger(__name__)


def searcher_spec(limits: Limits) -> Spec:
    """The searcher's sandbox. It runs no compiler, so nothing that it can read can be included by a kernel."""
    code = (sys.prefix, sys.base_prefix, *(str(Path(package.__file__ or "").parent) for package in (app, worker)))
    limits = replace(limits, reply=256 * MIB)
    return Spec("worker.sandbox.searcher", {}, base_environment(), (*SYSTEM_PATHS, *code), limits=limits)


class Search:
    """One search, which has `seconds` by `worker.clock`. Its methods raise SandboxError if no child starts."""

    def __init__(self, pool: Pool, compiler: Compiler, seconds: float) -> None:
        self._pool, self._compiler, self._seconds = pool, compiler, seconds
        self.builds = 0
        self.finished = False
        """Whether it came to its own end, and not to a limit."""

    def fixes(self, program: Program, failed: Outcome, layout: Layout) -> list[Change]:
        """The ways to make the program build, the best first."""
        deadline = clock.now() + self._seconds
        answer = self._run({"kind": "fix", "layout": dump(layout)}, program, failed, lambda _: None)
        self.finished = "changes" in answer and clock.now() < deadline
        return [Change.from_dict(change) for change in answer.get("changes", [])]

    def reduce(self, program: Program, failed: Outcome, progress: Callable[[Program], None]) -> Program:
        """The smallest program found that fails the same way. `progress` is called with each smaller one."""
        best = program

        def improved(smaller: Program) -> None:
            nonlocal best
            best = smaller
            progress(smaller)

        self.finished = bool(self._run({"kind": "reduce"}, program, failed, improved).get("finished"))
        return best

    def _run(
        self, task: dict[str, Any], program: Program, failed: Outcome, improved: Callable[[Program], None]
    ) -> dict[str, Any]:
        """The child's last answer, which is empty if it reached a limit."""
        message = task | {"program": dump(program), "failed": dump(failed), "seconds": self._seconds}
        self._pool.begin()
        try:
            with closing(self._pool.take()) as child:
                while True:
                    answer = child.call(message)
                    if child.printed:
                        log.warning("%s", child.printed[-4000:].decode(errors="replace").strip())
                    if "build" in answer:
                        message = self._build(_whole(answer["build"], program))
                    elif "smaller" in answer:
                        improved(_whole(answer["smaller"], program))
                        message = {}
                    else:
                        return answer
        except ChildEndedError as ended:
            log.info("A search was cut short: its process %s.", ended)
            return {}
        finally:
            self._pool.finish(lambda: None)

    def _build(self, program: Program) -> dict[str, Any]:
        self.builds += 1
        before = clock.charged()
        outcome = self._compiler.build(program)
        return {"outcome": dump(outcome), "seconds": clock.charged() - before}


def _whole(sent: dict[str, Any], original: Program) -> Program:
    headers = {name: original.headers[name] if text is None else text for name, text in sent["headers"].items()}
    program: Program = load(Program, sent | {"headers": headers})
    return program
