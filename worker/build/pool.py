"""Keeps one target warm: a host, and a child that is confined and ready before the job comes."""

import contextlib
import threading
from collections.abc import Callable

from worker.sandbox.child import Child
from worker.sandbox.launch import Host
from worker.sandbox.spec import SandboxError, Spec


class Pool:
    """Starts its host when first asked, and stops it when it has been idle. Safe to share between threads."""

    def __init__(self, spec: Spec, idle_seconds: float) -> None:
        self._spec, self._idle_seconds = spec, idle_seconds
        self._lock = threading.RLock()
        self._host: Host | None = None
        self._spare: Child | None = None
        self._timer: threading.Timer | None = None
        self._jobs = 0
        self._closed = False

    def take(self) -> Child:
        """A child that nobody has used. Raises SandboxError."""
        with self._lock:
            if self._closed:
                raise SandboxError("The worker is shutting down.")
            if not (self._host and self._host.alive):
                self._stop()
                self._host = Host(self._spec)
            child, self._spare = self._spare, None
            if child and not child.alive:
                child.close()
                child = None
            return child or self._host.fork()

    def warm(self) -> None:
        """Have a child ready. Raises SandboxError."""
        with self._lock:
            self._spare = self.take()
            self._restart_timer()

    def begin(self) -> None:
        """A job starts: the host stays until `finish`."""
        with self._lock:
            self._jobs += 1

    def finish(self, clean_up: Callable[[], None]) -> None:
        """A job has its result. The next fork and the cleaning up happen while it is delivered."""
        threading.Thread(target=self._after_job, args=(clean_up,), daemon=True).start()

    def refuse(self) -> None:
        """Start nothing more. Unlike `close`, this does not wait for a host that is starting."""
        self._closed = True

    def close(self) -> None:
        """Stop the host for good, with every child."""
        self.refuse()
        with self._lock:
            self._stop()

    def _after_job(self, clean_up: Callable[[], None]) -> None:
        with self._lock, contextlib.suppress(SandboxError):
            self._jobs -= 1
            if self._host:
                self.warm()
        clean_up()
        with self._lock:
            self._restart_timer()

    def _restart_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._host:
            self._timer = threading.Timer(self._idle_seconds, self._expire)
            self._timer.daemon = True
            self._timer.start()

    def _expire(self) -> None:
        with self._lock:
            if not self._jobs:
                self._stop()

    def _stop(self) -> None:
        for part in (self._spare, self._host):
            if part:
                part.close()
        self._spare = self._host = None
        self._restart_timer()
