"""Queries on the history of issues."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, or_, select

from app.store.records import columns, is_id
from app.store.schema.core import issue_events as events
from app.store.schema.core import issues
from app.store.types import now


@dataclass(slots=True)
class EventRecord:
    """One thing that happened to an issue."""

    id: int
    issue_id: int
    created_at: datetime
    actor: str | None
    kind: str
    summary: str
    other_id: int | None
    undo: dict[str, Any] | None
    undone: bool


_SELECT = select(*columns(events, EventRecord))


def add(
    connection: Connection,
    issue_id: int,
    actor: str | None,
    kind: str,
    summary: str,
    *,
    other_id: int | None = None,
    undo: dict[str, Any] | None = None,
) -> None:
    """Record an event. The summary is as public as the issue and outlives its reports, so it must not quote one."""
    row = {"issue_id": issue_id, "actor": actor, "kind": kind, "summary": summary, "other_id": other_id, "undo": undo}
    connection.execute(events.insert(), row | {"created_at": now(), "undone": False})


def get(connection: Connection, event_id: int) -> EventRecord | None:
    """One event."""
    row = connection.execute(_SELECT.where(events.c.id == event_id)).first() if is_id(event_id) else None
    return EventRecord(*row) if row else None


def of_issue(connection: Connection, root_id: int, limit: int) -> list[EventRecord]:
    """The latest events of an issue and of those merged into it, newest first."""
    query = _SELECT.where(_concerning(root_id)).order_by(events.c.id.desc()).limit(limit)
    return [EventRecord(*row) for row in connection.execute(query)]


def decisions(connection: Connection, root_id: int) -> set[str]:
    """The kinds of decision by hand that stand on an issue."""
    standing = (events.c.actor.is_not(None), events.c.undo.is_not(None), ~events.c.undone)
    return set(connection.scalars(select(events.c.kind).where(_concerning(root_id), *standing)))


def later(connection: Connection, event: EventRecord) -> list[EventRecord]:
    """What was done to the same issue afterwards and still stands."""
    query = _SELECT.where(events.c.issue_id == event.issue_id, events.c.id > event.id, ~events.c.undone)
    return [EventRecord(*row) for row in connection.execute(query)]


def mark_undone(connection: Connection, event_id: int) -> None:
    """Note that an event no longer stands."""
    connection.execute(events.update().where(events.c.id == event_id).values(undone=True))


def _concerning(root_id: int) -> ColumnElement[bool]:
    members = select(issues.c.id).where(issues.c.root_id == root_id)
    return or_(events.c.issue_id.in_(members), events.c.other_id.in_(members))


def of_kinds(connection: Connection, kinds: Collection[str]) -> list[EventRecord]:
    """All events of these kinds. This scans the table."""
    return [EventRecord(*row) for row in connection.execute(_SELECT.where(events.c.kind.in_(kinds))).all()]


def set_undo(connection: Connection, event_id: int, undo: dict[str, Any]) -> None:
    """Replace what an event's undo needs."""
    connection.execute(events.update().where(events.c.id == event_id).values(undo=undo))
