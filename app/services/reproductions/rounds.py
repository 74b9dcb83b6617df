"""Moves a reproduction forward inside a write transaction: plans its rounds, takes results, and ends it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.exc import InterfaceError, OperationalError

from app import __version__
from app.services.context import Context
from app.services.reports import from_build
from app.services.reproductions.signals import Signals
from app.store import jobs, ledger
from app.store.ledger import Record
from worker.model import Job, JobResult, Reproduction, Request, Target, digest
from worker.plan.jobs import follow_ups, plan
from worker.plan.result import assemble, deciding_build

log = logging.getLogger(__name__)

OUTAGES = (OperationalError, InterfaceError)
"""Errors that are the database's state and will pass, unlike a fault in the work on one reproduction."""


@dataclass(slots=True)
class ReproductionState:
    """One reproduction, as the ledger holds it."""

    report_id: str
    scope: str
    request: Request
    jobs: list[Job] = field(default_factory=list)
    results: dict[str, JobResult] = field(default_factory=dict)

    @classmethod
    def load(cls, connection: Connection, report_id: str) -> "ReproductionState":
        """Read a reproduction that exists."""
        asked = ledger.asked(connection, report_id)
        state = cls(report_id, asked.scope, Request.from_dict(asked.request))
        for row in ledger.jobs(connection, report_id):
            state.jobs.append(Job.from_dict(whole_job(row.job, asked.request)))
            if row.result is not None:
                state.results[state.jobs[-1].id] = JobResult.from_dict(row.result)
        return state

    @property
    def ended(self) -> bool:
        """Whether every job has its result."""
        return len(self.results) == len(self.jobs)

    @property
    def reducible(self) -> bool:
        """Whether a reduction was not asked for, and asking would yield a job."""
        if self.request.reduce or self.request.origin == "probe":
            return False
        wanted = follow_ups(replace(self.request, reduce=True), self.jobs, self.results)
        return any(job.kind == "reduce" for job in wanted)


def whole_job(job: dict[str, Any], request: dict[str, Any]) -> dict[str, Any]:
    """A stored job with its program, which is kept only once where it is the request's."""
    return {"program": request["program"]} | job


def not_built(reason: str, *, probe: bool) -> Reproduction:
    """The reproduction of a request that no compiler saw. `reason` is a sentence."""
    result = Reproduction.turned_off(reason)
    if probe:
        return replace(result, probe=True, summary=f"No probe kernel was built. {reason}")
    return result


def probe_key(scope: str, request: Request, targets: Sequence[Target]) -> str:
    """Probes with one key have the same jobs, and so one reproduction."""
    return digest([__version__, scope, request.to_dict(), [(target.id, target.build) for target in targets]])


def start(ctx: Context, connection: Connection, report_id: str, targets: Sequence[Target]) -> None:
    """Open the first round, unless another process has or the report is gone."""
    if not jobs.begin_planning(connection, report_id):
        return
    state = ReproductionState.load(connection, report_id)
    if state.request.origin == "probe":
        ledger.change(connection, report_id, probe_key=probe_key(state.scope, state.request, targets))
    _add(connection, state, plan(state.request, targets))
    advance(ctx, connection, state, started=False)


def accept(ctx: Context, connection: Connection, job: Record, result: JobResult, *, as_planned: bool = True) -> None:
    """End an open job with its one result. That is not reused unless the compiler's build was `as_planned`."""
    jobs.remove(connection, job.id)
    reusable = as_planned and result.reusable
    ledger.put_result(connection, job.report_id, job.name, result.to_dict(), reusable=reusable)
    if not reusable:
        ledger.change(connection, job.report_id, probe_key=None)
    advance(ctx, connection, ReproductionState.load(connection, job.report_id))


def advance(ctx: Context, connection: Connection, state: ReproductionState, *, started: bool = True) -> None:
    """Open the jobs that the results so far call for, show those results, and end the reproduction if none is left."""
    while further := follow_ups(state.request, state.jobs, state.results):
        _add(connection, state, further)
    result = assemble(state.request, state.jobs, state.results, started=started)
    ledger.change(connection, state.report_id, result=result.to_dict(), reducible=state.ended and state.reducible)
    if state.ended:
        jobs.dequeue(connection, state.report_id)
        diagnose_from_build(ctx, connection, state.report_id, state.request, result)
        ledger.rank(connection, state.report_id, rank(result))
        _tell_subscribers(ctx, connection, state.report_id)


def diagnose_from_build(
    ctx: Context, connection: Connection, report_id: str, request: Request, result: Reproduction
) -> None:
    """Let a worker's log diagnose and group the report, if its paste shows no cause.

    A header that was left out of the report is no bug, so it is asked for instead.
    """
    if not result.missing_headers and (build := deciding_build(result, request.driver)):
        from_build.learn(ctx, connection, report_id, build.log)


def abandon(ctx: Context, connection: Connection, report_id: str, reason: str) -> None:
    """End an open reproduction without its remaining jobs. `reason` is a sentence for its readers."""
    if not jobs.dequeue(connection, report_id):
        return
    result = Reproduction.from_dict(ledger.shown_result(connection, report_id))
    if result.builds:
        result = replace(result, state="failed", summary=reason, pending=[], progress=None)
    else:
        result = not_built(reason, probe=result.probe)
    ledger.change(connection, report_id, result=result.to_dict(), reducible=False, probe_key=None)
    _tell_subscribers(ctx, connection, report_id)


def _add(connection: Connection, state: ReproductionState, new: Sequence[Job]) -> None:
    """Record jobs, and queue those that the store has no result for."""
    rows, unanswered = [], []
    for position, job in enumerate(new, len(state.jobs)):
        key, values = job.key(state.scope), job.to_dict()
        if job.program == state.request.program:
            del values["program"]
        if stored := ledger.stored_result(connection, key):
            state.results[job.id] = JobResult.from_dict(stored)
        else:
            unanswered.append((job.id, position, job.queue))
        row = {"name": job.id, "position": position, "reuse_key": key, "job": values, "result": stored}
        rows.append(row | {"report_id": state.report_id})
    state.jobs += new
    if rows:
        ledger.add_jobs(connection, rows)
    if unanswered:
        jobs.add(connection, state.report_id, unanswered)


def rank(result: Reproduction) -> int | None:
    """How well a reproduction shows its issue, or None if it shows no fault. Each merit outweighs all later ones."""
    failures = [build for build in result.builds if build.is_fault or build.verdict == "reproduced"]
    if not failures or (result.missing_headers and all(build.verdict != "reproduced" for build in failures)):
        return None
    merits = (
        any(build.verdict == "reproduced" for build in failures),
        not result.probe,
        bool(result.fixes),
        result.reduced is not None,
        any(not build.emulated for build in failures),
    )
    return sum(merit << place for place, merit in enumerate(reversed(merits)))


def _tell_subscribers(ctx: Context, connection: Connection, report_id: str) -> None:
    for subscriber in ctx.shared(Signals).subscribers:
        try:
            with connection.begin_nested():
                subscriber(connection, report_id)
        except OUTAGES:
            raise
        except Exception:
            log.exception("A subscriber failed to take note of a reproduction.")
