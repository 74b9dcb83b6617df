"""The runner's side of a child: sends requests, enforces the limits, and trusts nothing that comes back."""

import contextlib
import os
import select
import signal
import socket
import time
from collections.abc import Callable
from typing import Any

from worker import clock
from worker.sandbox import channel, seccomp, usage
from worker.sandbox.spec import MIB, Limits, SandboxError

START_SECONDS = 600
"""Wall time for a compiler to start. It needs a few seconds of a processor, which a busy machine gives slowly."""
_WATCH_SECONDS = 0.25


class ChildEndedError(Exception):
    """The child died or was killed before it answered. The message says which, as the end of a sentence."""

    def __init__(self, reason: str, *, timeout: bool = False) -> None:
        super().__init__(reason)
        self.timeout = timeout


class Child:
    """One confined process. It serves one submitter, from one thread at a time."""

    def __init__(
        self,
        pid: int,
        scratch: str,
        requests: socket.socket,
        output: socket.socket,
        limits: Limits,
        end: Callable[[int], int],
    ) -> None:
        self.pid, self.scratch = pid, scratch
        self.printed = bytearray()
        """What the last request wrote to standard output and standard error."""
        self._requests, self._output, self._limits, self._end = requests, output, limits, end
        self._status: int | None = None
        self._listeners: list[int] = []
        output.setblocking(False)
        self._await_start()
        self._warm = usage.of_session(pid)
        self._spent = self._charged = self._warm.seconds
        """Processor time before the current request, and as last charged to the clock."""
        self._tasks = 0
        """At least as many tasks as have been started and still live."""

    @property
    def alive(self) -> bool:
        """Whether it still waits for a request."""
        poller = select.poll()
        poller.register(self._requests, select.POLLIN)
        return not poller.poll(0)

    def call(self, request: dict[str, Any]) -> dict[str, Any]:
        """The handler's answer. Raises ChildEndedError, after which the child is closed."""
        self.printed.clear()
        try:
            return self._exchange(request)
        except (OSError, EOFError, ValueError):
            self._drain()
            raise ChildEndedError(_describe(self.close())) from None
        except BaseException:
            self.close()
            raise

    def close(self) -> int:
        """Kill the child with all that it started, remove its scratch folder and return its exit status."""
        if self._status is None:
            self._status = self._end(self.pid)
            self._requests.close()
            self._output.close()
            for listener in self._listeners:
                os.close(listener)
        return self._status

    def _await_start(self) -> None:
        self._requests.settimeout(START_SECONDS)
        ready = b""
        with contextlib.suppress(OSError):
            ready, self._listeners, _, _ = socket.recv_fds(self._requests, 1, 1)
        for listener in self._listeners:
            os.set_inheritable(listener, False)
        self._drain()
        if not ready:
            last = self.printed.decode(errors="replace").strip().rpartition("\n")[2]
            status = self.close()
            raise SandboxError(f"The compiler did not start in the sandbox: {last or f'it {_describe(status)}'}")

    def _exchange(self, request: dict[str, Any]) -> dict[str, Any]:
        started = watched = time.monotonic()
        self._requests.settimeout(self._limits.seconds * clock.WALL_FACTOR)
        self._requests.sendall(channel.encode(request))
        poller = select.poll()
        for descriptor in (self._requests.fileno(), self._output.fileno(), *self._listeners):
            poller.register(descriptor, select.POLLIN)
        received = bytearray()
        while (reply := channel.decode(received)) is None:
            for descriptor, event in poller.poll(_WATCH_SECONDS * 1000):
                if descriptor == self._requests.fileno():
                    self._receive(received)
                elif not self._serve(descriptor, event):
                    poller.unregister(descriptor)
            if (now := time.monotonic()) - watched >= _WATCH_SECONDS:
                watched = now
                self._watch(now - started)
        self._read_output()
        self._charge(usage.processor_seconds(self.pid))
        self._spent = self._charged
        return reply

    def _receive(self, received: bytearray) -> None:
        if not (chunk := self._requests.recv(1 << 16)):
            raise EOFError
        received += chunk
        if len(received) > self._limits.reply:
            raise ChildEndedError("was stopped because its answer was too long")

    def _serve(self, descriptor: int, event: int) -> bool:
        """Serve the output or the listener. False once it is closed."""
        if descriptor == self._output.fileno():
            return self._read_output()
        if not event & select.POLLIN:
            return False
        if self._tasks >= self._limits.tasks:
            self._tasks = max(0, usage.of_session(self.pid).tasks - self._warm.tasks)
        self._tasks += 1
        self._check_tasks(self._tasks)
        seccomp.allow_task(descriptor)
        return True

    def _read_output(self) -> bool:
        still_open = self._drain()
        if len(self.printed) > self._limits.output:
            raise ChildEndedError(f"was stopped after printing more than {self._limits.output / MIB:g} MiB")
        return still_open

    def _drain(self) -> bool:
        with contextlib.suppress(OSError):
            while len(self.printed) <= self._limits.output:
                if not (chunk := self._output.recv(1 << 16)):
                    return False
                self.printed += chunk
        return True

    def _watch(self, elapsed: float) -> None:
        limits = self._limits
        now = usage.of_session(self.pid)
        self._charge(now.seconds)
        if now.seconds - self._spent >= limits.seconds:
            raise ChildEndedError(f"was stopped after {limits.seconds:g} s of processor time", timeout=True)
        if elapsed >= (longest := limits.seconds * clock.WALL_FACTOR):
            raise ChildEndedError(f"was stopped after {longest:g} s without an answer", timeout=True)
        self._check_tasks(now.tasks - self._warm.tasks)
        # Twice the limit for one process, since the compiler's shared libraries count here, once for each.
        if now.memory - self._warm.memory > 2 * limits.memory:
            raise ChildEndedError("was stopped because its processes took too much memory")
        if usage.outgrows(self.scratch, limits.scratch):
            raise ChildEndedError(f"was stopped after writing more than {limits.scratch / MIB:g} MiB")

    def _charge(self, total: float) -> None:
        if total > self._charged:
            clock.charge(total - self._charged)
            self._charged = total

    def _check_tasks(self, count: int) -> None:
        if count > self._limits.tasks:
            raise ChildEndedError(f"was stopped after starting more than {self._limits.tasks} processes or threads")


def _describe(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    return f"crashed ({signal.strsignal(-status) or f'signal {-status}'})"
