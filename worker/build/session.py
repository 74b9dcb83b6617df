"""One submitter's builds on one target."""

import time
from collections.abc import Callable
from typing import Any

from app.classifiers.model import Platform
from worker.build import allowed_options, logs
from worker.model import Outcome, Program
from worker.sandbox.child import Child, ChildEndedError
from worker.targets import emulation
from worker.targets.toolchain import Toolchain

_BUILDS_A_CHILD = 200  # Drivers leak memory and files, and a leak must not pass for a crash.
_MAX_LOG = 256 << 10
_MAX_PRINTED = 8 << 10
_BUILD_PROGRAM_FAILURE = -11


class Session:
    """A `Compiler`. It takes a child when it needs one, and another after a crash."""

    def __init__(self, toolchain: Toolchain, take: Callable[[], Child], platform: Platform | None = None) -> None:
        self._toolchain, self._take, self._platform = toolchain, take, platform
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
        if self._platform and (log := emulation.refusal(self._platform.devices[0], allowed_options.split(passed))):
            return Outcome("failed", log, _BUILD_PROGRAM_FAILURE)
        child = self._ready_child()
        started = time.monotonic()
        try:
            outcome = (self._on_clang if self._toolchain.target.emulated else self._on_driver)(child, program, passed)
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

    def _on_driver(self, child: Child, program: Program, passed: str) -> Outcome:
        reply = child.call({"source": program.source, "options": passed, "files": dict(program.headers)})
        status, log = _number(reply, "status"), logs.clip(str(reply.get("log", "")), 2 * _MAX_LOG)
        self.broken = bool(reply.get("broken"))
        if status == 0:
            return Outcome("built", log, 0)
        if reply.get("late") or not log.strip():  # What went wrong was printed, not logged.
            log += _printed(child, _MAX_PRINTED)
        return Outcome("failed", log, status)

    def _on_clang(self, child: Child, program: Program, passed: str) -> Outcome:
        if self._platform:
            file, arguments = (
                "kernel.cl",
                emulation.device_arguments(self._platform, program, allowed_options.split(passed)),
            )
        else:
            file, arguments = "input.cl", emulation.clover_arguments(allowed_options.split(passed))
        reply = child.call({"files": {**program.headers, file: program.source}, "arguments": [*arguments, file]})
        status, log = _number(reply, "exit"), _printed(child, _MAX_LOG)
        if status not in (0, 1) or (status and "PLEASE submit a bug report" in log and "\nStack dump:" in log):
            return _cut_short(child, "crashed")
        return Outcome("failed", log, _BUILD_PROGRAM_FAILURE) if status else Outcome("built", log, 0)


def _number(reply: dict[str, Any], name: str) -> int:
    return value if isinstance(value := reply.get(name), int) else _BUILD_PROGRAM_FAILURE


def _printed(child: Child, limit: int) -> str:
    return logs.clip(child.printed.decode(errors="replace"), limit)


def _cut_short(child: Child, reason: str, *, timeout: bool = False) -> Outcome:
    printed = _printed(child, _MAX_PRINTED).strip()
    if any(sign in printed for sign in ("out of memory", "bad_alloc")):
        reason = "ran out of the memory that a build may take"
    return Outcome("timeout" if timeout else "crashed", f"{printed}\nThe compiler {reason}.\n".lstrip())
