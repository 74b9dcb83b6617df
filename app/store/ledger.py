"""Reproductions and their jobs' results. Requests, jobs and results are JSON here; the services give them meaning."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, insert, select, update

from app.store.schema.core import reports
from app.store.schema.ledger import open_reproductions, reproduction_jobs, reproductions

Record = Row[*tuple[Any, ...]]
Values = dict[str, Any]

_jobs = reproduction_jobs.c
_SHOWN = (
    select(reproductions.c.result, reproductions.c.reducible, open_reproductions.c.progress)
    .outerjoin_from(reproductions, open_reproductions)
    .where(reproductions.c.report_id == bindparam("report"))
)
_STORED = select(_jobs.result).where(_jobs.reuse_key == bindparam("key"), _jobs.result.is_not(None)).limit(1)
_STORED_PROBE = (
    select(reproductions.c.result)
    .outerjoin_from(reproductions, open_reproductions)
    .where(reproductions.c.probe_key == bindparam("key"), open_reproductions.c.report_id.is_(None))
    .limit(1)
)
_INSERT = insert(reproductions)
_RANK = update(reports).where(reports.c.id == bindparam("report"))


def add(connection: Connection, report_id: str, scope: str, request: Values, result: Values) -> None:
    """Record what a report asks to have built."""
    values = {"report_id": report_id, "scope": scope, "request": request, "result": result, "reducible": False}
    connection.execute(_INSERT, values)


def remove(connection: Connection, report_id: str) -> None:
    """Forget a report's reproduction, with its jobs and its place in the queue."""
    if connection.execute(delete(reproductions).where(reproductions.c.report_id == report_id)).rowcount:
        rank(connection, report_id, None)


def asked(connection: Connection, report_id: str) -> Record:
    """The `scope` and `request` of a reproduction that exists."""
    query = select(reproductions.c.scope, reproductions.c.request).where(reproductions.c.report_id == report_id)
    return connection.execute(query).one()


def shown(connection: Connection, report_id: str) -> Record | None:
    """A reproduction's `result` and `reducible`, and the `progress` of its reduction while one runs."""
    return connection.execute(_SHOWN, {"report": report_id}).first()


def shown_result(connection: Connection, report_id: str) -> Values:
    """The result so far of a reproduction that exists."""
    result: Values = connection.execute(_SHOWN, {"report": report_id}).one().result
    return result


def change(connection: Connection, report_id: str, **values: object) -> None:
    """Set a reproduction's `request`, `result`, `reducible` or `probe_key`."""
    connection.execute(update(reproductions).where(reproductions.c.report_id == report_id), values)


def move(connection: Connection, report_id: str, scope: str) -> None:
    """Put a reproduction in another scope. Its results are no longer reused, since their keys name the old one."""
    connection.execute(
        update(reproductions).where(reproductions.c.report_id == report_id), {"scope": scope, "probe_key": None}
    )
    connection.execute(update(reproduction_jobs).where(_jobs.report_id == report_id), {"reuse_key": None})


def rank(connection: Connection, report_id: str, value: int | None) -> None:
    """Say how well a report's reproduction shows its issue; None if it does not."""
    connection.execute(_RANK, {"report": report_id, "reproduction_rank": value})


def best(connection: Connection, issue_id: int) -> str | None:
    """The report whose reproduction shows an issue best."""
    query = (
        select(reports.c.id)
        .where(reports.c.issue_id == issue_id, reports.c.reproduction_rank.is_not(None))
        .order_by(reports.c.reproduction_rank.desc(), reports.c.id.desc())
    )
    report_id: str | None = connection.scalar(query.limit(1))
    return report_id


def jobs(connection: Connection, report_id: str) -> Sequence[Record]:
    """Each `job` of a reproduction, in order, with its `position` and its `result` if it has one."""
    query = select(_jobs.job, _jobs.position, _jobs.result).where(_jobs.report_id == report_id)
    return connection.execute(query.order_by(_jobs.position)).all()


def job(connection: Connection, report_id: str, name: str) -> Record:
    """One `job`, its `reuse_key` and its reproduction's `request`."""
    query = select(_jobs.job, _jobs.reuse_key, reproductions.c.request).join_from(reproduction_jobs, reproductions)
    return connection.execute(query.where(_jobs.report_id == report_id, _jobs.name == name)).one()


def add_jobs(connection: Connection, rows: list[Values]) -> None:
    """Record jobs, each a whole row."""
    connection.execute(insert(reproduction_jobs), rows)


def put_result(connection: Connection, report_id: str, name: str, result: Values, *, reusable: bool) -> None:
    """Record a job's result."""
    values = {"result": result} if reusable else {"result": result, "reuse_key": None}
    connection.execute(update(reproduction_jobs).where(_jobs.report_id == report_id, _jobs.name == name), values)


def stored_result(connection: Connection, key: str) -> Values | None:
    """A reusable result of an earlier job with this key."""
    result: Values | None = connection.scalar(_STORED, {"key": key})
    return result


def stored_probe(connection: Connection, key: str) -> Values | None:
    """The whole result of an earlier probe with this key that has ended."""
    result: Values | None = connection.scalar(_STORED_PROBE, {"key": key})
    return result
