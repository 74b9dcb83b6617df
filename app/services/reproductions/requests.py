"""Asking for a reproduction, for a reduction, or for another try."""

from dataclasses import replace

from sqlalchemy import Connection

from app.services.access import Caller, find_editable_report, pseudonym, require_reader
from app.services.context import Context
from app.services.errors import Conflict, Unavailable
from app.services.reproductions import rounds
from app.services.reproductions.settings import TURNED_OFF, QueueSettings
from app.services.reproductions.signals import Signals
from app.services.reproductions.views import ReproductionView, reproduction_view
from app.store import jobs, ledger
from app.store.database import after_commit
from worker.model import Reproduction, Request


def enqueue(
    ctx: Context,
    connection: Connection,
    wanted: Request | None,
    *,
    report_id: str,
    scope: str,
    submitter: str,
) -> ReproductionView | None:
    """Queue what `worker.plan.jobs.prepare` made of a report, inside the transaction that stores the report.

    A report with nothing to build costs no query.
    """
    if wanted is None:
        return None
    known = _known_probe(ctx, connection, report_id, scope, wanted)
    return known or _open(ctx, connection, report_id, scope, submitter, wanted)


def update(
    ctx: Context, connection: Connection, wanted: Request | None, *, report_id: str, scope: str, submitter: str
) -> None:
    """`enqueue` for a report that has changed. Its reproduction is kept if the change does not touch it.

    Otherwise its jobs are superseded, and whatever their workers still send is dropped. A reduction that was asked for
    is done again as long as the program is the same.
    """
    if wanted and (current := reproduction_view(connection, report_id)):
        asked = ledger.asked(connection, report_id)
        earlier = Request.from_dict(asked.request)
        if earlier.program == wanted.program:
            wanted = replace(wanted, reduce=earlier.reduce)
        if earlier == wanted and current.state != "failed":
            if asked.scope != scope:
                ledger.move(connection, report_id, scope)
            rounds.diagnose_from_build(ctx, connection, report_id, wanted, current.result)
            return
    ledger.remove(connection, report_id)
    enqueue(ctx, connection, wanted, report_id=report_id, scope=scope, submitter=submitter)


def retry(ctx: Context, caller: Caller, report_id: str) -> ReproductionView:
    """Build a report again, on the targets that are served now. While it is still being built, do nothing."""
    submitter = pseudonym(ctx, caller)
    with ctx.database.write() as connection:
        current = _editable(ctx, connection, caller, report_id)
        if current.pending:
            return current
        _require_room(ctx, connection, submitter)
        asked = ledger.asked(connection, report_id)
        ledger.remove(connection, report_id)
        return _open(ctx, connection, report_id, asked.scope, submitter, Request.from_dict(asked.request))


def request_reduction(ctx: Context, caller: Caller, report_id: str) -> ReproductionView:
    """Have the kernel reduced, at once or as soon as its builds are in. Asking twice changes nothing."""
    submitter = pseudonym(ctx, caller)
    with ctx.database.write() as connection:
        current = _editable(ctx, connection, caller, report_id)
        state = rounds.ReproductionState.load(connection, report_id)
        if state.request.reduce:
            return current
        if state.request.origin == "probe":
            raise Conflict("There is no kernel to reduce: what was built is a probe. Add your kernel to the report.")
        if not current.pending:
            if not current.can_reduce:
                raise Conflict("There is nothing to reduce: no target showed the failure.")
            _require_room(ctx, connection, submitter)
            jobs.enqueue(connection, report_id, submitter, planned=True)
        state.request = replace(state.request, reduce=True)
        ledger.change(connection, report_id, request=state.request.to_dict())
        if state.jobs:
            rounds.advance(ctx, connection, state, started=current.state != "queued")
        after_commit(connection, ctx.shared(Signals).wake)
        return reproduction_view(connection, report_id) or current


def _open(
    ctx: Context, connection: Connection, report_id: str, scope: str, submitter: str, wanted: Request
) -> ReproductionView:
    """Record a request. It is kept even when it is refused, for `retry`."""
    probe = wanted.origin == "probe"
    if refusal := _refusal(ctx, connection, submitter):
        result = rounds.not_built(refusal, probe=probe)
    else:
        result = Reproduction("queued", probe=probe, summary="Waiting for a compiler.")
    ledger.add(connection, report_id, scope, wanted.to_dict(), result.to_dict())
    if not refusal:
        jobs.enqueue(connection, report_id, submitter, planned=False)
        after_commit(connection, ctx.shared(Signals).wake)
    return ReproductionView(result)


def _known_probe(
    ctx: Context, connection: Connection, report_id: str, scope: str, wanted: Request
) -> ReproductionView | None:
    """Answer a probe that has been built before, without the queue. Every report of a common bug asks for the same."""
    transport = ctx.shared(Signals).transport
    fleet = transport.fleet() if transport and wanted.origin == "probe" else None
    stored = ledger.stored_probe(connection, rounds.probe_key(scope, wanted, fleet.targets)) if fleet else None
    if stored is None:
        return None
    result = Reproduction.from_dict(stored)
    ledger.add(connection, report_id, scope, wanted.to_dict(), stored)
    ledger.rank(connection, report_id, rounds.rank(result))
    return ReproductionView(result)


def _refusal(ctx: Context, connection: Connection, submitter: str) -> str | None:
    """Why no more work is taken from this submitter now, if that is so."""
    settings = ctx.configured(QueueSettings)
    if not settings.reproduce:
        return TURNED_OFF
    total, own = jobs.load(connection, submitter)
    if total >= settings.queue_limit:
        return "The queue of builds is full. Ask for it again later."
    if own >= settings.queue_limit_per_submitter:
        return "Too many of this submitter's builds are waiting already. Ask for it again when they are done."
    return None


def _require_room(ctx: Context, connection: Connection, submitter: str) -> None:
    """A full queue passes, so it is `Unavailable`. Waiting does not help where reproduction is turned off."""
    if refusal := _refusal(ctx, connection, submitter):
        raise Conflict(refusal) if refusal == TURNED_OFF else Unavailable(refusal)


def _editable(ctx: Context, connection: Connection, caller: Caller, report_id: str) -> ReproductionView:
    require_reader(ctx, caller)
    find_editable_report(connection, caller, report_id)
    if current := reproduction_view(connection, report_id):
        return current
    raise Conflict("This report has no kernel to build. Add one first.")
