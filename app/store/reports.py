"""Queries on reports. Statements on the path of a submission are built once, since building costs more than running."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, func, literal, select, text, tuple_

from app.parts import Contents
from app.store import tracker_threads
from app.store.records import ReportRecord, columns, values
from app.store.schema.core import report_contents, reports, submission_keys
from app.store.schema.trackers import threads
from app.store.types import Timestamp

_SELECT = select(*columns(reports, ReportRecord))
_BY_ID = _SELECT.where(reports.c.id == bindparam("id"))
_INSERT = reports.insert()
_INSERT_CONTENTS = report_contents.insert()
_UPDATE = reports.update().where(reports.c.id == bindparam("report"))
_UPDATE_CONTENTS = report_contents.update().where(report_contents.c.report_id == bindparam("report"))
_RESULT = select(
    report_contents.c.diagnosis, report_contents.c.from_build, report_contents.c.has_kernel, report_contents.c.failed_on
).where(report_contents.c.report_id == bindparam("id"))
# Spelt out, since a partial index is not used for a bound value.
_TRUSTED = text("origin != 'anonymous'")


class Result(NamedTuple):
    """What was read from a report's parts."""

    diagnosis: dict[str, Any]
    from_build: bool
    has_kernel: bool
    failed_on: list[str] | None


def get(connection: Connection, report_id: str) -> ReportRecord | None:
    """One report."""
    row = connection.execute(_BY_ID, {"id": report_id}).first()
    return ReportRecord(*row) if row else None


def result(connection: Connection, report_id: str) -> Result | None:
    """A report's diagnosis, without its large parts."""
    row = connection.execute(_RESULT, {"id": report_id}).first()
    return Result(*row) if row else None


def contents(connection: Connection, report_id: str) -> Contents | None:
    """A report's text, kernel and the rest."""
    query = select(*columns(report_contents, Contents)).where(report_contents.c.report_id == report_id)
    row = connection.execute(query).first()
    return Contents(*row) if row else None


def insert(connection: Connection, report: ReportRecord, made_of: Contents, diagnosis: dict[str, Any]) -> None:
    """Store a new report."""
    connection.execute(_INSERT, values(report))
    connection.execute(_INSERT_CONTENTS, _contents_row(made_of, diagnosis) | {"report_id": report.id})


def save(connection: Connection, report: ReportRecord) -> None:
    """Store a changed record."""
    changes = values(report)
    connection.execute(_UPDATE, {"report": changes.pop("id"), **changes})


def save_contents(connection: Connection, report_id: str, made_of: Contents, diagnosis: dict[str, Any]) -> None:
    """Replace a report's contents and their diagnosis."""
    connection.execute(_UPDATE_CONTENTS, _contents_row(made_of, diagnosis) | {"report": report_id})


def _contents_row(made_of: Contents, diagnosis: dict[str, Any]) -> dict[str, Any]:
    flags = {"from_build": made_of.build_log is not None, "has_kernel": made_of.kernel is not None}
    return values(made_of) | flags | {"diagnosis": diagnosis}


def delete(connection: Connection, report_id: str) -> None:
    """Delete a report and, by cascade, the rows that refer to it."""
    tracker_threads.clear_names(connection, threads.c.report_id == report_id)
    connection.execute(reports.delete().where(reports.c.id == report_id))


def by_url(connection: Connection, url: str, owner: str | None) -> list[ReportRecord]:
    """The reports of an external URL that `owner` submitted, or that any owner did, oldest first."""
    query = _SELECT.where(reports.c.url == url, reports.c.owner.is_not(None))
    if owner:
        query = query.where(reports.c.owner == owner)
    return [ReportRecord(*row) for row in connection.execute(query.order_by(reports.c.created_at).limit(100))]


def of_issue(
    connection: Connection,
    issue_id: int | None,
    *,
    limit: int,
    after: tuple[datetime, str] | None = None,
    oldest_first: bool = False,
    trusted: bool = False,
    home_id: int | None = None,
) -> list[ReportRecord]:
    """A page of the reports that an issue shows or, for None, of those that none does and that are not dismissed."""
    query = _SELECT.where(reports.c.issue_id == issue_id).limit(limit)
    order = (reports.c.created_at, reports.c.id)
    if after:
        place = tuple_(literal(after[0], Timestamp), literal(after[1], reports.c.id.type))
        query = query.where(tuple_(*order) > place if oldest_first else tuple_(*order) < place)
    if issue_id is None:
        query = query.where(reports.c.dismissed_at.is_(None))
    if trusted:
        query = query.where(_TRUSTED)
    if home_id is not None:
        query = query.where(reports.c.home_id == home_id)
    query = query.order_by(*(column if oldest_first else column.desc() for column in order))
    return [ReportRecord(*row) for row in connection.execute(query)]


def of_members(connection: Connection, issue_id: int, home_ids: Collection[int]) -> Iterator[ReportRecord]:
    """All the reports that an issue shows for some of its members."""
    return (ReportRecord(*row) for row in connection.execute(_SELECT.where(*_of_members(issue_id, home_ids))))


def show_under(connection: Connection, issue_id: int, home_ids: Collection[int], new_issue_id: int) -> None:
    """Have another issue show those reports."""
    connection.execute(reports.update().where(*_of_members(issue_id, home_ids)).values(issue_id=new_issue_id))


def _of_members(issue_id: int, home_ids: Collection[int]) -> tuple[ColumnElement[bool], ...]:
    return reports.c.issue_id == issue_id, reports.c.home_id.in_(home_ids)


def span(connection: Connection, issue_id: int) -> tuple[datetime | None, datetime | None]:
    """When an issue's first and last reports came."""
    first, last = (
        connection.scalar(select(end(reports.c.created_at)).where(reports.c.issue_id == issue_id))
        for end in (func.min, func.max)
    )
    return first, last


def batch(connection: Connection, after_id: str, limit: int) -> list[ReportRecord]:
    """The next reports by id, for walking all of them without holding a connection."""
    query = _SELECT.where(reports.c.id > after_id).order_by(reports.c.id).limit(limit)
    return [ReportRecord(*row) for row in connection.execute(query)]


def unchanged_since(connection: Connection, time: datetime, limit: int) -> list[ReportRecord]:
    """Reports that last changed before `time`. Newest first: deleted so, few of them are ever taken as samples."""
    query = _SELECT.where(reports.c.updated_at < time).order_by(reports.c.updated_at.desc()).limit(limit)
    return [ReportRecord(*row) for row in connection.execute(query).all()]


def count(connection: Connection) -> int:
    """How many reports there are. This scans an index."""
    return connection.execute(select(func.count()).select_from(reports)).scalar_one()


def count_stale(connection: Connection, rules_version: str) -> int:
    """How many reports were diagnosed by other rules than these. This scans the table."""
    return connection.execute(select(func.count()).where(reports.c.rules_version != rules_version)).scalar_one()


def by_key(connection: Connection, key: str) -> tuple[str, str] | None:
    """The report that was submitted under an idempotency key, and the hash of its request."""
    query = select(submission_keys.c.report_id, submission_keys.c.request_hash).where(submission_keys.c.key == key)
    row = connection.execute(query).first()
    return (row.report_id, row.request_hash) if row else None


def add_key(connection: Connection, key: str, request_hash: str, report_id: str) -> None:
    """Remember an idempotency key for as long as its report lives."""
    connection.execute(submission_keys.insert(), {"key": key, "request_hash": request_hash, "report_id": report_id})
