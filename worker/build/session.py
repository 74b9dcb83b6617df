"""One submitter's builds on one target."""

import re
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from app.classifiers.model import Platform
from worker.build import allowed_options, logs
from worker.model import BUILD_PROGRAM_FAILURE, Outcome, Program
from worker.sandbox.child import Child, ChildEndedError
from worker.targets.toolchain import Task, Toolchain

_BUILDS_A_CHILD = 200  # Drivers leak memory and files, and a leak must not pass for a crash.
_MAX_LOG = 256 << 10
_MAX_PRINTED = 8 << 10
# Clang and ocloc catch their own crashes, print the stack and exit as they would for an error.
_STACK_DUMP = re.compile(r"^Stack dump:\n0\.\t|^\[0\]: \S+SafetyGuard", re.MULTILINE)


class Session:
    """A `Compiler`. It takes a child when it needs one, and another after a crash."""

    def __init__(
        self, toolchain: Toolchain, take: Callable[[], Child], platform: Platform | None = None, architecture: str = ""
    ) -> None:
        self._toolchain, self._take, self._platform = toolchain, take, platform
        self._architecture = architecture or toolchain.target.architecture
        self._child: Child | None = None
        self._builds = 0
        self.seconds = 0.0
        """How long the last build took, not counting the wait for a child."""
        self.interrupted = False
        """Whether any build crashed or ran out of time."""
        self.broken = False
        """Whether the compiler fails on a correct kernel too, so that its failures say nothing of the program."""

    def build(self, program: Program) -> Outcome:
        """Build a program. Raises SandboxError only if the compiler cannot be started at all."""
        passed = allowed_options.check(program.options, headers=bool(program.headers)).passed
        request = self._toolchain.request(Task(replace(program, options=passed), self._architecture, self._platform))
        if isinstance(request, Outcome):
            return request
        child = self._ready_child()
        started = time.monotonic()
        try:
            outcome = self._outcome(child, child.call(request))
        except ChildEndedError as ended:
            self._child = None
            outcome = _cut_short(child, str(ended), timeout=ended.timeout)
        self.seconds = time.monotonic() - started
        self.interrupted |= outcome.state in ("crashed", "timeout")
        return Outcome(outcome.state, logs.tidy(outcome.log, child.scratch), outcome.status)

    def close(self) -> None:
        """Throw the child away."""
        if self._child:
            self._child.close()
            self._child = None

    def _ready_child(self) -> Child:
        if self._builds >= _BUILDS_A_CHILD:
            self.close()
        if not self._child:
            self._child, self._builds = self._take(), 0
        self._builds += 1
        return self._child

    def _outcome(self, child: Child, reply: dict[str, Any]) -> Outcome:
        """Every handler answers with `status`, and with the `log` unless its compiler prints that."""
        if reply.get("crashed"):
            return _cut_short(child, "crashed")
        self.broken = bool(reply.get("broken"))
        status = value if isinstance(value := reply.get("status"), int) else BUILD_PROGRAM_FAILURE
        log = logs.clip(str(reply["log"]), 2 * _MAX_LOG) if "log" in reply else _printed(child, _MAX_LOG)
        if status == 0:
            return Outcome("built", log, 0)
        if "log" in reply and (reply.get("late") or not log.strip()):  # What went wrong was printed, not logged.
            log += _printed(child, _MAX_PRINTED)
        if "log" not in reply and _STACK_DUMP.search(log):
            return _cut_short(child, "crashed")
        return Outcome("failed", log, status)


def _printed(child: Child, limit: int) -> str:
    return logs.clip(child.printed.decode(errors="replace"), limit)


def _cut_short(child: Child, reason: str, *, timeout: bool = False) -> Outcome:
    printed = _printed(child, _MAX_PRINTED).strip()
    if any(sign in printed for sign in ("out of memory", "bad_alloc")):
        reason = "ran out of the memory that a build may take"
    return Outcome("timeout" if timeout else "crashed", f"{printed}\nThe compiler {reason}.\n".lstrip())
