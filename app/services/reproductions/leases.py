"""Leases and attempts, inside a write transaction. Only this module decides that a job is sent, or sent again."""

import logging
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, get_args

from sqlalchemy import Connection

from app.services.context import Context
from app.services.reproductions import rounds
from app.services.reproductions.settings import QueueSettings
from app.store import jobs, ledger
from app.store.ledger import Record
from app.store.types import now
from worker.model import JobResult, Progress, Verdict
from worker.queue.messages import OTHER_BUILD, Event, Ticket

log = logging.getLogger(__name__)

LEASES_TO_START = 3
"""A delivery may wait this many leases for a worker, who could be busy with another target's queue."""
MAX_DELIVERIES = 40


@dataclass(frozen=True, slots=True)
class Delivery:
    """A leased job, to be handed to the transport once the lease is committed."""

    ticket: Ticket
    target: str
    job: dict[str, Any]


def lease(ctx: Context, connection: Connection, job: Record) -> Delivery | None:
    """Lease a waiting job. None if an identical job has ended meanwhile, and the job was answered with that result."""
    stored = ledger.job(connection, job.report_id, job.name)
    if result := ledger.stored_result(connection, stored.reuse_key):
        rounds.accept(ctx, connection, job, JobResult.from_dict(result))
        return None
    seconds = ctx.configured(QueueSettings).job_lease_seconds
    ticket = Ticket(job.id, job.deliveries + 1, seconds / 4, seconds * LEASES_TO_START)
    jobs.change(connection, job.id, deliveries=ticket.delivery, leased_until=_after(ticket.start_within))
    jobs.send_to_back(connection, job.submitter)
    return Delivery(ticket, job.target, rounds.whole_job(stored.job, stored.request))


def release(connection: Connection, tickets: Collection[Ticket]) -> None:
    """Take back deliveries that ended through no fault of their jobs, at no cost in attempts."""
    for ticket in tickets:
        job = jobs.get(connection, ticket.job)
        if job and job.deliveries == ticket.delivery:
            jobs.change(connection, job.id, leased_until=None, running=False)


def record_event(ctx: Context, connection: Connection, job: Record, event: Event) -> None:
    """Act on an event of an open job. The first result counts, even from a delivery that was given up."""
    if event.kind == "result" and event.data and (result := _result(event.data)):
        rounds.accept(ctx, connection, job, result, as_planned=not event.data.get(OTHER_BUILD))
    elif event.delivery != job.deliveries:
        return
    elif event.kind == "alive":
        _renew(ctx, connection, job, event.data)
    elif job.leased_until:
        requeue(ctx, connection, job, begun=True)


def requeue(ctx: Context, connection: Connection, job: Record, *, begun: bool) -> None:
    """Queue a job again after its worker or its message was lost, or end it if that has happened too often."""
    attempts = job.attempts + begun
    log.warning("A job for %s was lost (attempt %d, delivery %d).", job.target, attempts, job.deliveries)
    if attempts >= ctx.configured(QueueSettings).job_attempts:
        times = "once" if attempts == 1 else f"{attempts} times"
        reason = f"The job was begun {times}, and its worker died before giving a verdict."
        rounds.accept(ctx, connection, job, JobResult("crashed", log=reason, complete=False))
    elif job.deliveries >= MAX_DELIVERIES:
        rounds.accept(ctx, connection, job, JobResult.unavailable(f"No worker for {job.target} took the job."))
    else:
        jobs.change(connection, job.id, attempts=attempts, leased_until=None, running=False)


def _renew(ctx: Context, connection: Connection, job: Record, progress: dict[str, Any] | None) -> None:
    """Extend a lease. That also restores one which ran out while its worker was only slow."""
    jobs.change(connection, job.id, running=True, leased_until=_after(ctx.configured(QueueSettings).job_lease_seconds))
    if progress:
        jobs.set_progress(connection, job.report_id, Progress.from_dict(progress).to_dict())
    if not job.running and jobs.begin(connection, job.report_id):
        rounds.advance(ctx, connection, rounds.ReproductionState.load(connection, job.report_id))


def _result(data: dict[str, Any]) -> JobResult | None:
    """A worker's result, or None if it is not one."""
    try:
        result = JobResult.from_dict(data)
    except (TypeError, LookupError):
        return None
    return result if result.verdict in get_args(Verdict) else None


def _after(seconds: float) -> datetime:
    return now() + timedelta(seconds=seconds)
