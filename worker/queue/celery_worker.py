"""`cltriage worker`: announces this machine's targets and does the jobs on their queues."""

import logging
import os
import socket
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning
from redis import AuthenticationError, ResponseError

from app import __version__
from worker.build.runner import Runner
from worker.model import Target
from worker.queue.address import shown, trouble
from worker.queue.broker import ANNOUNCEMENT_SECONDS, TASK, Announcement, Broker, BrokerError, celery_app, queue_name
from worker.queue.heartbeat import longest_job, perform, warm_up
from worker.queue.messages import Event, Ticket
from worker.settings import WorkerSettings

log = logging.getLogger(__name__)
RESULT_RETRIES = 30


def is_announced(url: str) -> bool:
    """Whether a worker on this machine is announcing itself. May raise BrokerError."""
    return any(worker.name.partition("@")[2] == socket.gethostname() for worker in Broker(url).workers())


def refusal(url: str) -> str | None:
    """Why the broker will not have this worker. One that is merely down is waited for instead."""
    broker = Broker(url)
    try:
        broker.workers()
    except (AuthenticationError, ResponseError) as error:
        return f"The broker at {shown(url)} refuses this worker: {trouble(error)}"
    except BrokerError as error:
        log.warning("Waiting for the broker at %s: %s", shown(url), error)
    finally:
        broker.close()
    return None


def consume(
    url: str, targets: Sequence[Target], slots: int, settings: WorkerSettings, make_runner: Callable[[], Runner]
) -> int:
    """Work until a signal says to stop; SIGTERM lets the jobs under way end. Returns an exit status."""
    name = f"{os.getpid()}@{socket.gethostname()}"
    announcer = _Announcer(url, Announcement(name, __version__, slots, [target.to_dict() for target in targets]))
    slot = _Slot(url, make_runner, longest_job(settings))
    app = celery_app(url)

    def job(ticket: list[Any], values: dict[str, Any]) -> None:
        slot.do(Ticket(*ticket), values)

    app.task(name=TASK, shared=False)(job)
    signals.worker_process_init.connect(slot.open)
    signals.worker_process_shutdown.connect(slot.close)
    signals.worker_ready.connect(announcer.begin)
    signals.worker_shutting_down.connect(announcer.end)
    signals.setup_logging.connect(_keep_logging)
    # As root, Celery recommends a flag that this command lacks. Compilers are confined whoever starts them.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    app.set_default()
    worker = app.Worker(
        hostname=name,
        queues=[queue_name(target.id) for target in targets],
        pool_cls="prefork",
        concurrency=slots,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()
    announcer.end()
    return int(worker.exitcode or 0)


def _keep_logging(**_: object) -> None:
    """Having a receiver stops Celery from setting up logging. Its lines about each task would only be noise."""
    for name in ("celery", "kombu"):
        logging.getLogger(name).setLevel(logging.WARNING)


class _Slot:
    """One pool process. Its runner is made after the fork, since a runner has threads and children."""

    _runner: Runner

    def __init__(self, url: str, make_runner: Callable[[], Runner], limit: float) -> None:
        self._broker, self._make_runner, self._limit = Broker(url), make_runner, limit

    def open(self, **_: object) -> None:
        self._runner = self._make_runner()
        warm_up(self._runner)

    def close(self, **_: object) -> None:
        self._runner.close()

    def do(self, ticket: Ticket, job: dict[str, Any]) -> None:
        try:
            if self._broker.take(ticket):
                perform(self._runner, ticket, job, self._emit, self._limit)
        except Exception:
            # Celery would log the task's arguments, which hold the kernel.
            log.exception("A job was not done; the service will send it again.")

    def _emit(self, event: Event) -> None:
        """A heartbeat is soon followed by another; a result is worth waiting for a broker that restarts."""
        for retries_left in reversed(range(1 if event.kind == "alive" else RESULT_RETRIES)):
            with suppress(BrokerError):
                return self._broker.push(event)
            if retries_left:
                time.sleep(1)
        return None


class _Announcer:
    """Keeps the worker's announcement fresh, also in a broker that has restarted empty."""

    def __init__(self, url: str, worker: Announcement) -> None:
        self._broker, self._worker = Broker(url), worker
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._repeat, name="announcer", daemon=True)

    def begin(self, **_: object) -> None:
        targets = ", ".join(target["id"] for target in self._worker.targets)
        log.info("Taking jobs, %d at a time, for %s.", self._worker.slots, targets)
        self._thread.start()

    def end(self, **_: object) -> None:
        self._ended.set()
        if self._thread.is_alive():
            self._thread.join()

    def _repeat(self) -> None:
        while not self._ended.is_set():
            with suppress(BrokerError):  # Celery logs the outage.
                self._broker.announce(self._worker)
            self._ended.wait(ANNOUNCEMENT_SECONDS / 5)
        with suppress(BrokerError):
            self._broker.withdraw(self._worker.name)
