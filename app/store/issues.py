"""Queries on issues, their fingerprints and their samples."""

import hashlib
import secrets
from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, func, or_, select

from app.store.database import upsert
from app.store.records import IssueRecord, Key, ReportRecord, columns, is_id, values
from app.store.schema.core import fingerprints, issue_samples, issues, report_contents, reports
from app.store.types import storable

FIRST_PRIVATE_ID = 2**40
"""Public issues are numbered from 1. Private ones get random numbers from here on, so they leave no gaps to count."""

HASHED = "#"

SELECT = select(*columns(issues, IssueRecord))
_BY_ID = SELECT.where(issues.c.id == bindparam("id"))
_ROOT = SELECT.where(
    issues.c.id == select(issues.c.root_id).where(issues.c.id == bindparam("id")).correlate(None).scalar_subquery()
)
_home = issues.alias("home")
_BY_KEY = (
    SELECT.add_columns(_home.c.id)
    .select_from(fingerprints.join(_home, _home.c.id == fingerprints.c.issue_id))
    .join(issues, issues.c.id == _home.c.root_id)
    .where(fingerprints.c.scope == bindparam("scope"), fingerprints.c.fingerprint == bindparam("fingerprint"))
)
_ROOTS = (
    SELECT.add_columns(_home.c.id, _home.c.term_count)
    .join_from(_home, issues, issues.c.id == _home.c.root_id)
    .where(_home.c.id.in_(bindparam("ids", expanding=True)))
)
_LAST_PUBLIC_ID = select(func.max(issues.c.id)).where(issues.c.id < FIRST_PRIVATE_ID)
_INSERT = issues.insert()
_UPDATE = issues.update().where(issues.c.id == bindparam("issue"))
_SAMPLES = (
    select(report_contents.c.diagnosis, *columns(reports, ReportRecord))
    .select_from(issue_samples.join(reports).join(report_contents))
    .where(issue_samples.c.issue_id == bindparam("id"))
    .order_by(reports.c.home_id != issue_samples.c.issue_id, reports.c.pinned, reports.c.created_at, reports.c.id)
    .limit(bindparam("limit"))
)


def get(connection: Connection, issue_id: int) -> IssueRecord | None:
    """One issue's own row, merged or not."""
    row = connection.execute(_BY_ID, {"id": issue_id}).first() if is_id(issue_id) else None
    return IssueRecord(*row) if row else None


def root(connection: Connection, issue_id: int) -> IssueRecord | None:
    """The issue that an id leads to, after any merges."""
    row = connection.execute(_ROOT, {"id": issue_id}).first() if is_id(issue_id) else None
    return IssueRecord(*row) if row else None


def own_row(connection: Connection, issue_id: int) -> IssueRecord:
    """`get`, for an id that this write transaction has read."""
    return IssueRecord(*connection.execute(_BY_ID, {"id": issue_id}).one())


def root_row(connection: Connection, issue_id: int) -> IssueRecord:
    """`root`, for an id that this write transaction has read."""
    return IssueRecord(*connection.execute(_ROOT, {"id": issue_id}).one())


def roots(connection: Connection, issue_ids: Collection[int]) -> list[tuple[int, int, IssueRecord]]:
    """Each of these ids, with that issue's own number of terms and the issue that it leads to."""
    rows = connection.execute(_ROOTS, {"ids": list(issue_ids)}).all()
    return [(row[-2], row[-1], IssueRecord(*row[:-2])) for row in rows]


def members(connection: Connection, root_id: int) -> list[IssueRecord]:
    """An issue and all that were merged into it."""
    query = SELECT.where(issues.c.root_id == root_id).order_by(issues.c.id)
    return [IssueRecord(*row) for row in connection.execute(query)]


def create(connection: Connection, scope: str, private: bool, seen: datetime) -> IssueRecord:
    """A new issue without reports."""
    if private:
        number = FIRST_PRIVATE_ID + secrets.randbelow(2**53 - FIRST_PRIVATE_ID)  # Exact in JavaScript.
    else:
        number = (connection.scalar(_LAST_PUBLIC_ID) or 0) + 1
    issue = IssueRecord(number, number, scope, private, seen, seen)
    connection.execute(_INSERT, values(issue))
    return issue


def update(connection: Connection, issue: IssueRecord, **changes: Any) -> None:
    """Change the row and the record alike."""
    connection.execute(_UPDATE, changes | {"issue": issue.id})
    for name, value in changes.items():
        setattr(issue, name, value)


def set_root(connection: Connection, issue_ids: Collection[int], root_id: int) -> None:
    """Make these issues lead to another."""
    connection.execute(issues.update().where(issues.c.id.in_(issue_ids)).values(root_id=root_id))


def delete_scope(connection: Connection, scope: str, home_id: int | None) -> None:
    """Delete the issues of a private scope whose only report is gone."""
    mapped = select(fingerprints.c.issue_id).where(fingerprints.c.scope == hashed(scope))
    connection.execute(issues.delete().where(or_(issues.c.id.in_(mapped), issues.c.id == home_id)))


def hashed(scope: str) -> str:
    """What stands for a scope in rows that outlive its reports, since it may name a project. A hash stays as it is."""
    return scope if scope.startswith(HASHED) else HASHED + hashlib.sha256(storable(scope).encode()).hexdigest()[:32]


def by_key(connection: Connection, key: Key) -> tuple[int, IssueRecord] | None:
    """The id that a fingerprint is mapped to in a scope, and the issue that it leads to."""
    row = connection.execute(_BY_KEY, {"scope": hashed(key[0]), "fingerprint": key[1]}).first()
    return (row[-1], IssueRecord(*row[:-1])) if row else None


def map_key(connection: Connection, key: Key, issue_id: int) -> None:
    """Send a fingerprint's future reports to an issue."""
    row = {"scope": hashed(key[0]), "fingerprint": key[1], "issue_id": issue_id}
    insert = upsert(connection.dialect.name, fingerprints).values(row)
    connection.execute(
        insert.on_conflict_do_update(index_elements=["scope", "fingerprint"], set_={"issue_id": issue_id})
    )


def with_fingerprint(connection: Connection, fingerprint: str, limit: int) -> list[int]:
    """The issues that a fingerprint leads to, in any scope."""
    query = select(issues.c.root_id).join_from(fingerprints, issues).where(fingerprints.c.fingerprint == fingerprint)
    return list(connection.scalars(query.order_by(fingerprints.c.issue_id.desc()).limit(limit)))


def take_unhashed_keys(connection: Connection) -> list[tuple[Key, int]]:
    """Delete the mappings that were stored before scopes were hashed, and return each with its issue."""
    delete = fingerprints.delete().where(~fingerprints.c.scope.startswith(HASHED)).returning(*fingerprints.c)
    return [((row.scope, row.fingerprint), row.issue_id) for row in connection.execute(delete).all()]


def every(connection: Connection) -> list[IssueRecord]:
    """All issues, merged ones too."""
    return [IssueRecord(*row) for row in connection.execute(SELECT).all()]


def samples(connection: Connection, issue_id: int, limit: int) -> list[tuple[ReportRecord, dict[str, Any]]]:
    """The reports that describe an issue, with their diagnoses. Oldest first, but last those merged or moved in."""
    return [
        (ReportRecord(*row[1:]), row[0]) for row in connection.execute(_SAMPLES, {"id": issue_id, "limit": limit}).all()
    ]


def add_sample(connection: Connection, issue_id: int, report_id: str) -> None:
    """Let a report describe an issue."""
    insert = upsert(connection.dialect.name, issue_samples).on_conflict_do_nothing()
    connection.execute(insert, {"issue_id": issue_id, "report_id": report_id})


def described_by(connection: Connection, report_id: str) -> list[int]:
    """The issues that have this report as a sample."""
    return list(connection.scalars(select(issue_samples.c.issue_id).where(issue_samples.c.report_id == report_id)))


def drop_samples(connection: Connection, report_id: str) -> list[int]:
    """Stop a report from describing any issue, and return those that it did."""
    drop = issue_samples.delete().where(issue_samples.c.report_id == report_id)
    return list(connection.scalars(drop.returning(issue_samples.c.issue_id)))


def totals(connection: Connection) -> dict[str, tuple[int, int]]:
    """By state: how many public issues there are, and how many reports they hold."""
    query = (
        select(issues.c.state, func.count(), func.sum(issues.c.report_count))
        .where(issues.c.id < FIRST_PRIVATE_ID, issues.c.report_count != 0)
        .group_by(issues.c.state)
    )
    return {state: (number, int(held)) for state, number, held in connection.execute(query)}


def drop_stray_samples(connection: Connection, issue_id: int) -> None:
    """Keep only the samples that were given to this very issue, not to one that was merged with it."""
    home = select(reports.c.home_id).where(reports.c.id == issue_samples.c.report_id).scalar_subquery()
    connection.execute(issue_samples.delete().where(issue_samples.c.issue_id == issue_id, home != issue_id))
