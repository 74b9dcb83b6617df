"""The thread that sends jobs to workers and stores their results. Each web process runs one; leases keep them apart."""

import logging
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection

from app.services.context import Context
from app.services.errors import Unavailable
from app.services.reproductions import leases, rounds
from app.services.reproductions.settings import TURNED_OFF, QueueSettings
from app.services.reproductions.signals import Signals
from app.settings import variables
from app.store import jobs
from app.store.types import now
from worker.model import JobResult
from worker.queue import address
from worker.queue.embedded import EmbeddedTransport, NoTransport, Setup
from worker.queue.messages import Event, Fleet, Listener, Transport, TransportError
from worker.settings import WorkerSettings

log = logging.getLogger(__name__)

TICK = 1.0
"""Seconds between polls for expired leases and for work that other processes have queued."""
BATCH = 20
_FAULT = "The service failed while working on it; its log has the details."


@contextmanager
def running(ctx: Context) -> Iterator[None]:
    """Do reproductions in the background while the block runs. Jobs cut short by its end cost no attempt."""
    signals = ctx.shared(Signals)
    signals.transport = open_transport(ctx, signals.inbox.put)
    dispatcher = Dispatcher(ctx, signals.transport)
    thread = threading.Thread(target=dispatcher.run, name="dispatcher", daemon=True)
    thread.start()
    try:
        yield
    finally:
        dispatcher.stop()
        thread.join()
        signals.transport = None


def open_transport(ctx: Context, listener: Listener) -> Transport:
    """A transport that has begun to look for its targets. Raises SettingsError if the settings allow none."""
    settings = ctx.configured(QueueSettings)
    if not settings.reproduce:
        return NoTransport(TURNED_OFF)
    if not settings.broker_url:
        return EmbeddedTransport(embedded_setup(ctx), listener)
    address.require(settings.broker_url)
    from worker.queue.celery_client import CeleryTransport

    return CeleryTransport(settings.broker_url, listener)


def embedded_setup(ctx: Context) -> Setup:
    """What the embedded worker is told: its own settings and the paths to keep from compilers, but no credentials."""
    ctx.configured(WorkerSettings)  # A bad value is refused here, where the operator sees it.
    protected = [ctx.settings.data_dir]
    if ctx.database.dialect == "sqlite":
        protected.append(Path(ctx.database.location))
    protected += [Path(value).expanduser() for name, value in ctx.environ.items() if _names_key_file(name) and value]
    return Setup(
        slots=ctx.configured(QueueSettings).job_slots,
        settings={name: ctx.environ[name] for name in variables(WorkerSettings) if name in ctx.environ},
        protected=[str(path.resolve()) for path in protected],
        families_dir=str(ctx.settings.families_dir.resolve()) if ctx.settings.families_dir else None,
    )


def _names_key_file(name: str) -> bool:
    return name.startswith("CLTRIAGE_") and name.endswith("KEY_FILE")


class Dispatcher:
    """Writes the transport's events into the ledger, and hands the transport the ledger's jobs."""

    def __init__(self, ctx: Context, transport: Transport) -> None:
        self._ctx, self._transport = ctx, transport
        self._settings = ctx.configured(QueueSettings)
        self._inbox = ctx.shared(Signals).inbox
        self._events: list[Event] = []
        self._stopping = threading.Event()
        self._fleet_seen = time.monotonic()
        self._unserved_since: dict[str, float] = {}
        # Renewals may be waiting in the inbox, so after a start or an outage no lease is ended at once.
        self.next_sweep = self._fleet_seen + self._settings.job_lease_seconds / 2

    def run(self) -> None:
        """Work until `stop`, retrying through any outage; then close the transport."""
        while not self._stopping.is_set():
            try:
                if not self.step():
                    self._collect(TICK)
            except Exception as error:
                if isinstance(error, Unavailable | TransportError):
                    log.warning("Reproductions are paused. %s", error)
                else:
                    log.exception("Reproductions are paused by a fault in the service.")
                self._stopping.wait(TICK)
                self.next_sweep = time.monotonic() + self._settings.job_lease_seconds
        cut_short = self._transport.close()
        with suppress(Unavailable):  # Then their leases run out instead.
            self._record_events()
            if cut_short:
                with self._ctx.database.write() as connection:
                    leases.release(connection, cut_short)

    def stop(self) -> None:
        """Make `run` return soon."""
        self._stopping.set()
        self._inbox.put(None)

    def step(self) -> bool:
        """Do what can be done now. True if more may be left."""
        self._record_events()
        fleet = self._transport.fleet()
        if fleet is None:
            return False
        more = self._plan(fleet)
        self._sweep(fleet)
        return self._dispatch(fleet) or more

    def _collect(self, timeout: float) -> None:
        """Empty the inbox, waiting up to `timeout` seconds for its first item."""
        with suppress(queue.Empty):
            while True:
                if event := self._inbox.get(timeout=timeout):
                    self._events.append(event)
                timeout = 0

    def _record_events(self) -> None:
        """An event is dropped only once it is committed, so an outage of the database loses none."""
        self._collect(0)
        while self._events:
            event = self._events[0]
            with self._ctx.database.write() as connection:
                if job := jobs.get(connection, event.job):
                    with self._abandon_on_error(connection, job.report_id):
                        leases.record_event(self._ctx, connection, job, event)
            del self._events[0]

    def _plan(self, fleet: Fleet) -> bool:
        if fleet.targets:
            self._fleet_seen = time.monotonic()
        elif not fleet.settled and time.monotonic() - self._fleet_seen < self._settings.worker_wait_seconds:
            return False
        with self._ctx.database.read() as connection:
            unplanned = jobs.unplanned(connection, BATCH)
        for report_id in unplanned:
            with self._ctx.database.write() as connection, self._abandon_on_error(connection, report_id):
                if fleet.targets:
                    rounds.start(self._ctx, connection, report_id, fleet.targets)
                elif jobs.begin_planning(connection, report_id):
                    rounds.abandon(self._ctx, connection, report_id, fleet.reason or "")
        return len(unplanned) == BATCH

    def _dispatch(self, fleet: Fleet) -> bool:
        """Lease and send the next job for which there is room. True if there was one.

        No submitter gets every slot, so that one's slow kernels never keep another's waiting.
        """
        with self._ctx.database.read() as connection:
            waiting, leased = jobs.by_target(connection)
        if not waiting.keys() & self._transport.with_room(leased):
            return False
        delivery = None
        with self._ctx.database.write() as connection:
            free = self._transport.with_room(jobs.by_target(connection)[1])
            job = jobs.next_in_line(connection, {target: max(1, fleet.slots.get(target, 0) - 1) for target in free})
            if job:
                with self._abandon_on_error(connection, job.report_id):
                    delivery = leases.lease(self._ctx, connection, job)
        if delivery:
            self._send(delivery)
        return job is not None

    def _send(self, delivery: leases.Delivery) -> None:
        try:
            self._transport.send(delivery.ticket, delivery.target, delivery.job)
        except TransportError:
            with self._ctx.database.write() as connection:
                leases.release(connection, [delivery.ticket])
            raise

    def _sweep(self, fleet: Fleet) -> None:
        """Once a tick: requeue the jobs whose lease has expired, and end those of targets that nobody serves."""
        clock = time.monotonic()
        if clock < self.next_sweep:
            return
        self.next_sweep = clock + TICK
        with self._ctx.database.read() as connection:
            expired, (waiting, leased) = jobs.expired(connection, now()), jobs.by_target(connection)
        if expired:
            self._requeue_expired()
        # Without a broker, another web process may have targets that this one lacks. Its leases show that.
        unserved = waiting.keys() - fleet.slots.keys() - leased.keys()
        self._unserved_since = {target: self._unserved_since.get(target, clock) for target in unserved}
        for target, since in self._unserved_since.items():
            if clock - since >= self._settings.worker_wait_seconds:
                self._give_up(target, fleet.reason)

    def _requeue_expired(self) -> None:
        with self._ctx.database.write() as connection:
            for job in jobs.expired(connection, now()):
                with self._abandon_on_error(connection, job.report_id):
                    if jobs.get(connection, job.id):
                        leases.requeue(self._ctx, connection, job, begun=job.running)

    def _give_up(self, target: str, reason: str | None) -> None:
        result = JobResult.unavailable(f"No worker serves {target} now. {reason or ''}".strip())
        while not self._stopping.is_set():
            with self._ctx.database.write() as connection:
                job = jobs.waiting_for(connection, target)
                if not job:
                    return
                with self._abandon_on_error(connection, job.report_id):
                    rounds.accept(self._ctx, connection, job, result)

    @contextmanager
    def _abandon_on_error(self, connection: Connection, report_id: str) -> Iterator[None]:
        """Let a fault in the work on one reproduction end that one, rather than stop the queue for ever."""
        savepoint = connection.begin_nested()
        try:
            yield
        except rounds.OUTAGES:
            raise
        except Exception:
            log.exception("A reproduction was ended by a fault in the service.")
            savepoint.rollback()
            rounds.abandon(self._ctx, connection, report_id, _FAULT)
        else:
            savepoint.commit()
