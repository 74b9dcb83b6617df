"""Queries on maintainers' remedies and on what readers say: "this worked" and "wrong diagnosis"."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, func, select

from app.store.database import upsert
from app.store.records import ReportRecord, columns, is_id
from app.store.schema.core import disputes, issues, remedies, reports, votes
from app.store.types import now

Subject = int | str
"""What is voted on: an issue, or a report that has none."""


@dataclass(slots=True)
class RemedyRecord:
    """A remedy that a maintainer wrote."""

    id: int
    issue_id: int
    author: str | None
    title: str
    detail: str
    command: str | None
    removed: bool


_REMEDIES = select(*columns(remedies, RemedyRecord))


def remedy(connection: Connection, remedy_id: int) -> RemedyRecord | None:
    """One remedy, removed or not."""
    row = connection.execute(_REMEDIES.where(remedies.c.id == remedy_id)).first() if is_id(remedy_id) else None
    return RemedyRecord(*row) if row else None


def remedies_of(connection: Connection, root_id: int) -> list[RemedyRecord]:
    """The remedies of an issue and of those merged into it, newest first."""
    query = _REMEDIES.where(remedies.c.issue_id.in_(_members(root_id)), ~remedies.c.removed)
    return [RemedyRecord(*row) for row in connection.execute(query.order_by(remedies.c.id.desc()))]


def add_remedy(connection: Connection, issue_id: int, author: str | None, **wording: str | None) -> int:
    """Store a remedy and return its id."""
    insert = remedies.insert().values(issue_id=issue_id, author=author, created_at=now(), removed=False, **wording)
    return int(connection.execute(insert.returning(remedies.c.id)).scalar_one())


def change_remedy(connection: Connection, remedy_id: int, **changes: Any) -> None:
    """Reword, remove or bring back a remedy."""
    connection.execute(remedies.update().where(remedies.c.id == remedy_id).values(**changes))


def add_vote(connection: Connection, subject: Subject, key: str, voter: str) -> None:
    """Count a voter for a remedy, once."""
    if not connection.scalar(select(votes.c.id).where(_on(subject), votes.c.remedy == key, votes.c.voter == voter)):
        column = "issue_id" if isinstance(subject, int) else "report_id"
        connection.execute(votes.insert(), {column: subject, "remedy": key, "voter": voter})


def votes_on(connection: Connection, subject: Subject) -> dict[str, int]:
    """By remedy, for how many it worked."""
    query = select(votes.c.remedy, func.count(votes.c.voter.distinct())).where(_on(subject)).group_by(votes.c.remedy)
    return {row[0]: row[1] for row in connection.execute(query)}


def add_dispute(connection: Connection, report_id: str, voter: str, note: str | None) -> None:
    """Note that a reader thinks a diagnosis wrong. Saying so again only replaces the note."""
    insert = upsert(connection.dialect.name, disputes).values(
        report_id=report_id, voter=voter, created_at=now(), note=note
    )
    keep = {"note": func.coalesce(insert.excluded.note, disputes.c.note)}
    connection.execute(insert.on_conflict_do_update(index_elements=["report_id", "voter"], set_=keep))


def latest_disputes(connection: Connection, limit: int) -> list[tuple[ReportRecord, datetime, str | None]]:
    """The report, the time and the note of each, newest first."""
    query = (
        select(disputes.c.created_at, disputes.c.note, *columns(reports, ReportRecord))
        .join_from(disputes, reports)
        .order_by(disputes.c.created_at.desc())
        .limit(limit)
    )
    return [(ReportRecord(*row[2:]), row[0], row[1]) for row in connection.execute(query).all()]


def drop_disputes(connection: Connection, subject: Subject) -> None:
    """Take an issue's or a report's disputes off the queue."""
    if isinstance(subject, int):
        concerned = select(reports.c.issue_id).where(reports.c.id == disputes.c.report_id).scalar_subquery() == subject
    else:
        concerned = disputes.c.report_id == subject
    connection.execute(disputes.delete().where(concerned))


def _members(root_id: int) -> Select[Any]:
    return select(issues.c.id).where(issues.c.root_id == root_id)


def _on(subject: Subject) -> ColumnElement[bool]:
    return votes.c.issue_id.in_(_members(subject)) if isinstance(subject, int) else votes.c.report_id == subject
