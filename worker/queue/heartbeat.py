"""Does one delivery in a worker process, and keeps the ledger informed while it lasts."""

import os
import threading
import time
from collections.abc import Callable
from typing import Any

from worker import clock
from worker.build.runner import Runner
from worker.model import Job, Progress
from worker.queue.messages import OTHER_BUILD, Event, Ticket
from worker.sandbox.child import START_SECONDS
from worker.settings import WorkerSettings

PROGRESS_INTERVAL = 0.5
"""Progress is reported at most this often, since each report is a write to the database."""
WARM_UP_DELAY = 3
"""Seconds that are left to the rest of a starting service."""
EXIT_STUCK = 70

Emit = Callable[[Event], None]


def longest_job(settings: WorkerSettings) -> float:
    """Wall time after which a job is taken to be stuck: more than the runner's own limits allow."""
    return clock.WALL_FACTOR * (settings.job_seconds + 5 * settings.build_seconds) + 2 * START_SECONDS


def warm_up(runner: Runner) -> None:
    """Start each target's compiler in the background, one after another, so that the first job finds it ready."""

    def warm() -> None:
        for target in runner.targets():
            runner.warm(target.id)
        runner.warm_searcher()

    timer = threading.Timer(WARM_UP_DELAY, warm)
    timer.daemon = True
    timer.start()


def perform(runner: Runner, ticket: Ticket, job: dict[str, Any], emit: Emit, limit: float) -> None:
    """Run a job and emit its result. If the runner raises, the delivery is reported lost and the error goes on."""
    heartbeat = _Heartbeat(ticket, emit, limit)
    heartbeat.start()
    ending = Event(ticket.job, ticket.delivery, "lost")
    try:
        ending = Event(ticket.job, ticket.delivery, "result", _result(runner, Job.from_dict(job), heartbeat.note))
    finally:
        heartbeat.stop()
        emit(ending)


def _result(runner: Runner, job: Job, progress: Callable[[Progress], None]) -> dict[str, Any]:
    planned = any((target.id, target.build) == (job.queue, job.target.build) for target in runner.targets())
    return runner.run(job, progress).to_dict() | {OTHER_BUILD: not planned}


class _Heartbeat(threading.Thread):
    """Renews the lease, with the latest progress, and ends the process if the job outlives every limit."""

    def __init__(self, ticket: Ticket, emit: Emit, limit: float) -> None:
        super().__init__(name="heartbeat", daemon=True)
        self._ticket, self._emit, self._limit = ticket, emit, limit
        self._progress: dict[str, Any] | None = None
        self._stopped = threading.Event()

    def start(self) -> None:
        # Said before the job begins, so that an attempt counts even when the job kills this process at once.
        self._beat(None)
        super().start()

    def note(self, progress: Progress) -> None:
        self._progress = progress.to_dict()

    def stop(self) -> None:
        self._stopped.set()
        self.join()

    def run(self) -> None:
        began = last_beat = time.monotonic()
        period = self._ticket.beat
        reported = None
        while not self._stopped.wait(min(period, PROGRESS_INTERVAL)):
            now, progress = time.monotonic(), self._progress
            if now - began > self._limit:
                os._exit(EXIT_STUCK)
            if progress != reported or now - last_beat >= period:
                self._beat(progress)
                last_beat, reported = now, progress

    def _beat(self, progress: dict[str, Any] | None) -> None:
        self._emit(Event(self._ticket.job, self._ticket.delivery, "alive", progress))
