"""The default transport: one child process of the service does the jobs.

Fixers and the reducer are pure Python, so in a thread they would hold up every request. The child is told a `Setup`,
answers with its targets, and then reads jobs and writes events, one JSON value a line. It ends with its input.
"""

import json
import logging
import os
import subprocess
import sys
import threading
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import asdict, astuple, dataclass
from typing import IO, Any, cast

from worker.model import Target
from worker.queue.messages import Event, Fleet, Listener, Ticket, TransportError

log = logging.getLogger(__name__)
_BROKEN = Fleet(reason="The service's worker process does not start; its log says why.", settled=True)
_LONGEST_PAUSE = 60


@dataclass(frozen=True, slots=True)
class Setup:
    """All that the child knows of the service."""

    slots: int
    settings: dict[str, str]
    """The worker's `CLTRIAGE_*` variables."""
    protected: list[str]
    """Paths that no compiler may be able to read."""
    families_dir: str | None


class NoTransport:
    """The transport of a service that builds nothing."""

    def __init__(self, reason: str) -> None:
        self._fleet = Fleet(reason=reason, settled=True)

    def fleet(self) -> Fleet:
        """No target, and why."""
        return self._fleet

    def with_room(self, leased: Mapping[str, int]) -> Collection[str]:
        """None."""
        return []

    def send(self, ticket: Ticket, target: str, job: dict[str, Any]) -> None:
        """Refuse."""
        raise TransportError(self._fleet.reason)

    def close(self) -> list[Ticket]:
        """Nothing is under way."""
        return []


class EmbeddedTransport:
    """Keeps the child running. When it dies, its jobs are reported lost and another is started."""

    def __init__(self, setup: Setup, listener: Listener) -> None:
        self._setup, self._listener = setup, listener
        self._fleet: Fleet | None = None
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        self._ready = False
        self._under_way: dict[tuple[str, int], Ticket] = {}
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._supervise, name="embedded-worker", daemon=True)
        self._thread.start()

    def fleet(self) -> Fleet | None:
        """The targets that the child found."""
        return self._fleet

    def with_room(self, leased: Mapping[str, int]) -> Collection[str]:
        """Every target while a slot is free. Other processes' leases take none of this one's slots."""
        free = self._ready and len(self._under_way) < self._setup.slots
        return list(self._fleet.slots) if free and self._fleet else []

    def send(self, ticket: Ticket, target: str, job: dict[str, Any]) -> None:
        """Write a job to the child."""
        with self._lock:
            if not (self._child and self._ready):
                raise TransportError("The worker process is starting again.")
            child, self._under_way[ticket.job, ticket.delivery] = self._child, ticket
        _write(child, [astuple(ticket), job])

    def close(self) -> list[Ticket]:
        """End the child, and with it the jobs under way."""
        with self._lock:
            self._closing.set()
            if self._child:
                self._child.kill()
        self._thread.join()
        return list(self._under_way.values())

    def _supervise(self) -> None:
        pause = 0
        while not self._closing.wait(pause):
            try:
                started = self._run_child()
            except OSError as error:
                log.error("The worker process cannot be started: %s", error)
                started = False
            pause = 0 if started else min(2 * pause + 1, _LONGEST_PAUSE)
            if not started and (self._fleet is None or pause == _LONGEST_PAUSE):
                self._fleet = _BROKEN
                self._listener(None)

    def _run_child(self) -> bool:
        """Start a child and relay its events until it ends. False if it never named its targets."""
        with self._lock:
            if self._closing.is_set():
                return True
            child = self._child = _start()
        try:
            _write(child, asdict(self._setup))
            return self._relay(cast(IO[bytes], child.stdout))
        finally:
            self._reap(child)

    def _relay(self, output: IO[bytes]) -> bool:
        if not (greeting := output.readline()).endswith(b"\n"):
            return False
        found = json.loads(greeting)
        targets = tuple(map(Target.from_dict, found["targets"]))
        slots = {target.id: self._setup.slots for target in targets}
        self._fleet, self._ready = Fleet(targets, slots, found["problem"], settled=True), True
        if found["problem"]:
            log.warning("Reproduction is off. %s", found["problem"])
        self._listener(None)
        # A line without its end is the last of a child that died.
        for event in (Event.from_json(line) for line in output if line.endswith(b"\n")):
            if event.kind != "alive":
                self._under_way.pop((event.job, event.delivery), None)
            self._listener(event)
        return True

    def _reap(self, child: "subprocess.Popen[bytes]") -> None:
        child.kill()
        child.wait()
        for pipe in filter(None, (child.stdin, child.stdout)):
            with suppress(OSError):
                pipe.close()
        with self._lock:
            self._child, self._ready = None, False
            if self._closing.is_set():
                return
            lost, self._under_way = self._under_way, {}
        log.error("The worker process ended with status %d.", child.returncode)
        for job, delivery in lost:
            self._listener(Event(job, delivery, "lost"))


def _start() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-I", "-m", "worker.queue.child"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={name: value for name, value in os.environ.items() if not name.startswith("CLTRIAGE_")},
        process_group=0,  # Ctrl-C is for the service, which then ends the child.
    )


def _write(child: "subprocess.Popen[bytes]", value: object) -> None:
    """Write a line. If the child is gone, the thread that reads from it deals with that."""
    pipe = cast(IO[bytes], child.stdin)
    with suppress(OSError, ValueError):
        pipe.write(json.dumps(value).encode() + b"\n")
        pipe.flush()
