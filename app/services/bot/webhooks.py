"""Takes a webhook delivery: verify, store, return. The work comes afterwards."""

import threading
from collections.abc import Iterable, Mapping

from sqlalchemy import Connection

from app.services.context import Context
from app.services.errors import Forbidden, Invalid, Unauthenticated
from app.settings import variable
from app.store import tracker_outbox, tracker_threads
from app.store.database import after_commit
from app.store.tracker_threads import ThreadRecord
from app.trackers import registry
from app.trackers.errors import BadEvent, BadSignature
from app.trackers.model import Event, IssueRef, TrackerName
from app.trackers.settings import TrackerSettings


def receive(ctx: Context, tracker: TrackerName, headers: Mapping[str, str], body: bytes) -> str:
    """Store a delivery, and say what became of it for the tracker's log. `headers` has lower-case names."""
    settings = ctx.configured(TrackerSettings)
    secret = settings.secret(tracker)
    if not secret:
        raise Forbidden(f"Deliveries are refused until {variable(f'{tracker}_webhook_secret')} is set.")
    try:
        event = registry.receive(tracker, headers, body, secret)
    except BadSignature as error:
        raise Unauthenticated(str(error)) from None
    except BadEvent as error:
        raise Invalid(str(error)) from None
    # What is ignored is still a success: GitLab switches off a hook that keeps failing.
    if event is None:
        return "Ignored: nothing to do for this event."
    if not settings.serves(tracker, event.ref.repository):
        return f"Ignored: {event.ref.repository} is not in {settings.allow_list(tracker)}."
    with ctx.database.write() as connection:
        if tracker_outbox.is_handled(connection, tracker, event.delivery):
            return "Already handled."
        _store(ctx, connection, event)
    return "Queued."


def thread_at(connection: Connection, ref: IssueRef) -> ThreadRecord:
    """The record of the issue at `ref`, made if need be, with what `ref` tells of its repository."""
    record = tracker_threads.ensure(connection, ref.tracker, ref.repository_id, ref.repository, ref.number)
    record.repository, record.private = ref.repository, record.private or ref.private
    record.installation = ref.installation or record.installation
    tracker_threads.change(
        connection, record.id, repository=record.repository, private=record.private, installation=record.installation
    )
    return record


def wake(ctx: Context, connection: Connection, thread_ids: Iterable[int]) -> None:
    """Make threads due, and rouse this process's workers once that is committed."""
    tracker_outbox.wake(connection, thread_ids)
    for wakeup in ctx.shared(wakeups).values():
        after_commit(connection, wakeup.set)


def wakeups(ctx: Context) -> dict[TrackerName, threading.Event]:
    """What each tracker's worker sleeps on. Other processes' workers find the work when they next look."""
    return {name: threading.Event() for name in registry.TRACKERS}


def _store(ctx: Context, connection: Connection, event: Event) -> None:
    record = thread_at(connection, event.ref)
    invited, removed = record.invited or event.invites, record.removed or event.removed
    tracker_threads.change(connection, record.id, invited=invited, removed=removed)
    tracker_outbox.add_event(connection, event.ref.tracker, event.delivery, record.id, event.name)
    wake(ctx, connection, [record.id])
