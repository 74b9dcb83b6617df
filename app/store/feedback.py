"""Queries on maintainers' remedies and on readers' "this worked"."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, func, or_, select

from app.store.records import columns, is_id
from app.store.schema.core import issues, remedies, votes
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


def add_vote(connection: Connection, subject: Subject, key: str, voter: str, address: str | None) -> None:
    """Store a vote for a remedy."""
    column = "issue_id" if isinstance(subject, int) else "report_id"
    connection.execute(votes.insert(), {column: subject, "remedy": key, "voter": voter, "address": address})


def voters(connection: Connection, subjects: Sequence[Subject], key: str, voter: str, address: str | None) -> set[str]:
    """Of those who voted for a remedy on any of these subjects: this voter, and all at this address."""
    near = or_(votes.c.voter == voter, votes.c.address == (address or ""))
    return set(connection.scalars(select(votes.c.voter).where(_on(subjects), votes.c.remedy == key, near)))


def votes_on(connection: Connection, subjects: Sequence[Subject]) -> dict[str, int]:
    """By remedy, for how many readers it worked. One who voted on several of the subjects counts once."""
    query = select(votes.c.remedy, func.count(votes.c.voter.distinct())).where(_on(subjects)).group_by(votes.c.remedy)
    return {row[0]: row[1] for row in connection.execute(query)}


def _members(root_id: int) -> Select[Any]:
    return select(issues.c.id).where(issues.c.root_id == root_id)


def _on(subjects: Sequence[Subject]) -> ColumnElement[bool]:
    return or_(
        *(
            votes.c.issue_id.in_(_members(each)) if isinstance(each, int) else votes.c.report_id == each
            for each in subjects
        )
    )
