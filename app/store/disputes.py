"""Queries on readers' "wrong diagnosis", and on what maintainers have dismissed from the review queue."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, select

from app.store.database import upsert
from app.store.records import ReportRecord, columns, values
from app.store.schema.core import disputes, reports


@dataclass(slots=True)
class DisputeRecord:
    """One reader's dispute of one report."""

    report_id: str
    voter: str
    created_at: datetime
    note: str | None
    address: str | None
    answer: str | None
    dismissed_at: datetime | None = None


_SELECT = select(*columns(disputes, DisputeRecord))
_WIDTH = len(DisputeRecord.__dataclass_fields__)


def get(connection: Connection, report_id: str, voter: str) -> DisputeRecord | None:
    """A reader's dispute of a report, dismissed or not."""
    row = connection.execute(_SELECT.where(disputes.c.report_id == report_id, disputes.c.voter == voter)).first()
    return DisputeRecord(*row) if row else None


def from_address(connection: Connection, report_id: str, address: str) -> list[DisputeRecord]:
    """A report's disputes from one address, newest first."""
    query = _SELECT.where(disputes.c.report_id == report_id, disputes.c.address == address)
    return [DisputeRecord(*row) for row in connection.execute(query.order_by(disputes.c.created_at.desc()))]


def save(connection: Connection, dispute: DisputeRecord) -> None:
    """Store a dispute, in place of the same reader's earlier one."""
    insert = upsert(connection.dialect.name, disputes).values(values(dispute))
    connection.execute(insert.on_conflict_do_update(index_elements=["report_id", "voter"], set_=values(dispute)))


def latest(connection: Connection, limit: int, *, dismissed: bool = False) -> list[tuple[DisputeRecord, ReportRecord]]:
    """The newest open disputes, or the last that were dismissed, each with its report."""
    query = _SELECT.add_columns(*columns(reports, ReportRecord)).join_from(disputes, reports).limit(limit)
    if dismissed:
        query = query.where(disputes.c.dismissed_at.is_not(None)).order_by(disputes.c.dismissed_at.desc())
    else:
        query = query.where(disputes.c.dismissed_at.is_(None)).order_by(disputes.c.created_at.desc())
    return [(DisputeRecord(*row[:_WIDTH]), ReportRecord(*row[_WIDTH:])) for row in connection.execute(query).all()]


def fill_answer(connection: Connection, report_id: str, answer: str) -> None:
    """Record what was disputed, on disputes that were stored without it."""
    unrecorded = (disputes.c.report_id == report_id, disputes.c.answer.is_(None))
    connection.execute(disputes.update().where(*unrecorded).values(answer=answer))


def disputed_among(connection: Connection, report_ids: Collection[str]) -> set[str]:
    """Those of these reports that have a dispute."""
    return set(connection.scalars(select(disputes.c.report_id).where(disputes.c.report_id.in_(report_ids))))


def dismiss_one(connection: Connection, report_id: str, created_at: datetime, time: datetime) -> int:
    """Dismiss the dispute that a report got at one moment. Returns how many there were."""
    return _dismiss(connection, time, disputes.c.report_id == report_id, disputes.c.created_at == created_at)


def dismiss_all(connection: Connection, report: ReportRecord, time: datetime) -> int:
    """Dismiss the disputes of a report and of all others in its issue."""
    if report.issue_id is None:
        return _dismiss(connection, time, disputes.c.report_id == report.id)
    issue_id = select(reports.c.issue_id).where(reports.c.id == disputes.c.report_id).scalar_subquery()
    return _dismiss(connection, time, issue_id == report.issue_id)


def _dismiss(connection: Connection, time: datetime, *which: ColumnElement[bool]) -> int:
    update = disputes.update().where(disputes.c.dismissed_at.is_(None), *which).values(dismissed_at=time)
    return connection.execute(update).rowcount


def dismiss_reports(connection: Connection, report_ids: Collection[str], time: datetime) -> int:
    """Take reports that have no issue off the review list. Returns how many were on it."""
    listed = (reports.c.id.in_(report_ids), reports.c.issue_id.is_(None), reports.c.dismissed_at.is_(None))
    return connection.execute(reports.update().where(*listed).values(dismissed_at=time)).rowcount


def dismissed_reports(connection: Connection, limit: int) -> list[ReportRecord]:
    """The last reports that were taken off the review list."""
    query = select(*columns(reports, ReportRecord)).where(reports.c.dismissed_at.is_not(None))
    return [
        ReportRecord(*row) for row in connection.execute(query.order_by(reports.c.dismissed_at.desc()).limit(limit))
    ]


def restore(connection: Connection, time: datetime) -> int:
    """Bring back the disputes and reports that were dismissed at one moment. Returns how many there were."""
    updates = (table.update().where(table.c.dismissed_at == time) for table in (disputes, reports))
    return sum(connection.execute(update.values(dismissed_at=None)).rowcount for update in updates)
