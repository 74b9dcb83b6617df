"""The bot's stored events, its outbox, and the leases and pauses that say who may work on it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Text, cast, delete, exists, func, select, update

from app.store import tracker_threads
from app.store.database import upsert
from app.store.records import columns
from app.store.schema.trackers import events, holds, outbox, threads
from app.store.types import now

_REMEMBERED = timedelta(days=14)
"""Longer than any tracker redelivers an event."""


@dataclass(slots=True)
class Entry:
    """A row of `tracker_outbox`."""

    thread_id: int
    state: str
    wakes: int
    attempts: int
    due_at: datetime | None
    error: str | None
    body: str | None
    updated_at: datetime


def is_handled(connection: Connection, tracker: str, delivery: str) -> bool:
    """Whether this delivery has been seen through to the end. One that failed may come again."""
    return bool(
        connection.scalar(select(events.c.handled).where(events.c.tracker == tracker, events.c.delivery == delivery))
    )


def add_event(connection: Connection, tracker: str, delivery: str, thread_id: int, name: str) -> None:
    """Store an event, and forget old ones that were handled."""
    row = {"tracker": tracker, "delivery": delivery, "thread_id": thread_id, "name": name}
    new = upsert(connection.dialect.name, events).values(**row, received_at=now(), handled=False)
    connection.execute(new.on_conflict_do_nothing())
    connection.execute(delete(events).where(events.c.handled, events.c.received_at < now() - _REMEMBERED))


def open_events(connection: Connection, thread_id: int) -> list[str]:
    """The names of a thread's events that are not handled yet."""
    query = select(events.c.name).where(events.c.thread_id == thread_id, ~events.c.handled)
    return list(connection.scalars(query.order_by(events.c.received_at).limit(20)))


def wake(connection: Connection, thread_ids: Iterable[int]) -> None:
    """Have these threads looked at now, with a fresh count of attempts."""
    fresh = {"state": "waiting", "attempts": 0, "due_at": now(), "updated_at": now()}
    for thread_id in thread_ids:
        new = upsert(connection.dialect.name, outbox).values(thread_id=thread_id, wakes=1, **fresh)
        again = fresh | {"wakes": outbox.c.wakes + 1}
        connection.execute(new.on_conflict_do_update(index_elements=["thread_id"], set_=again))


def next_due(connection: Connection, tracker: str) -> Entry | None:
    """The entry that has been due longest, among those whose account is not paused."""
    paused = exists().where(holds.c.name == _pause_name(), holds.c.until > now())
    query = select(*columns(outbox, Entry)).join(threads).where(threads.c.tracker == tracker, ~paused)
    row = connection.execute(query.where(outbox.c.due_at <= now()).order_by(outbox.c.due_at).limit(1)).first()
    return Entry(*row) if row else None


def put_body(connection: Connection, thread_id: int, body: str | None) -> None:
    """Keep the comment that is about to be sent."""
    connection.execute(update(outbox).where(outbox.c.thread_id == thread_id).values(body=body))


def settle(connection: Connection, entry: Entry, **values: Any) -> None:
    """Record how an attempt ended, unless the thread was woken again meanwhile."""
    connection.execute(update(outbox).where(_unchanged(entry)).values(updated_at=now(), **values))


def finish(connection: Connection, entry: Entry, *, keep: bool) -> None:
    """The work is done. A dry run keeps the entry, to be shown. A thread that was woken meanwhile stays due."""
    if connection.scalar(select(exists().where(_unchanged(entry)))):
        connection.execute(update(events).where(events.c.thread_id == entry.thread_id).values(handled=True))
    if keep:
        settle(connection, entry, state="dry-run", due_at=None, error=None)
    else:
        connection.execute(delete(outbox).where(_unchanged(entry)))
        tracker_threads.clear_names(connection, (threads.c.id == entry.thread_id) & threads.c.report_id.is_(None))


def get(connection: Connection, thread_id: int) -> Entry | None:
    """A thread's entry, if it has one."""
    row = connection.execute(select(*columns(outbox, Entry)).where(outbox.c.thread_id == thread_id)).first()
    return Entry(*row) if row else None


def latest(connection: Connection, state: str | None, limit: int) -> list[Entry]:
    """Entries, failures first and then the newest."""
    query = select(*columns(outbox, Entry)).order_by(outbox.c.state != "failed", outbox.c.updated_at.desc())
    query = query.where(outbox.c.state == state) if state else query
    return [Entry(*row) for row in connection.execute(query.limit(limit))]


def counts(connection: Connection) -> dict[str, int]:
    """How many entries are in each state."""
    rows = connection.execute(select(outbox.c.state, func.count()).group_by(outbox.c.state))
    return dict(rows.all())


def pause(connection: Connection, thread_id: int, until: datetime) -> None:
    """Hold back every thread that uses the same account as this one."""
    _hold(
        connection, connection.execute(select(_pause_name()).where(threads.c.id == thread_id)).scalar_one(), "", until
    )


def holder(connection: Connection, tracker: str) -> str | None:
    """Who has the lease on a tracker now."""
    name: str | None = connection.scalar(select(holds.c.holder).where(holds.c.name == tracker, holds.c.until > now()))
    return name


def take_lease(connection: Connection, tracker: str, taker: str, until: datetime) -> bool:
    """Take the lease on a tracker if it is free."""
    free = holder(connection, tracker) in (None, taker)
    if free:
        _hold(connection, tracker, taker, until)
    return free


def move_lease(connection: Connection, tracker: str, taker: str, until: datetime) -> bool:
    """Change when one's own lease ends. False if another has had it since."""
    own = holds.c.name == tracker, holds.c.holder == taker
    return connection.execute(update(holds).where(*own).values(until=until)).rowcount == 1


def _hold(connection: Connection, name: str, taker: str, until: datetime) -> None:
    values = {"holder": taker, "until": until}
    new = upsert(connection.dialect.name, holds).values(name=name, **values)
    connection.execute(new.on_conflict_do_update(index_elements=["name"], set_=values))


def _pause_name() -> ColumnElement[str]:
    """Each installation of an App has a rate limit of its own."""
    return threads.c.tracker.concat(":").concat(cast(func.coalesce(threads.c.installation, 0), Text))


def _unchanged(entry: Entry) -> ColumnElement[bool]:
    return (outbox.c.thread_id == entry.thread_id) & (outbox.c.wakes == entry.wakes)
