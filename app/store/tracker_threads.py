"""Issues on trackers, and the reports that a comment may point to."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, exists, insert, select, update

from app.store.records import columns
from app.store.schema.core import reports
from app.store.schema.trackers import outbox, threads

_MAX_FOLLOWERS = 20


@dataclass(slots=True)
class ThreadRecord:
    """A row of `tracker_threads`."""

    id: int
    tracker: str
    repository_id: int
    repository: str
    number: int
    private: bool
    installation: int | None
    invited: bool
    removed: bool
    url: str | None
    state: str | None
    last_word: str | None
    report_id: str | None
    digest: str | None
    comment_id: int | None
    obeyed: list[str]


@dataclass(slots=True)
class Sibling:
    """Another report of an issue. The last five fields are None unless the bot made it."""

    url: str
    title: str | None
    tracker: str | None
    repository_id: int | None
    number: int | None
    state: str | None
    last_word: str | None


def get(connection: Connection, thread_id: int) -> ThreadRecord:
    """A thread that is known to exist."""
    return ThreadRecord(
        *connection.execute(select(*columns(threads, ThreadRecord)).where(threads.c.id == thread_id)).one()
    )


def find(connection: Connection, tracker: str, repository_id: int, number: int) -> ThreadRecord | None:
    """The thread at this place, if the bot has heard of it."""
    place = threads.c.tracker == tracker, threads.c.repository_id == repository_id, threads.c.number == number
    row = connection.execute(select(*columns(threads, ThreadRecord)).where(*place)).first()
    return ThreadRecord(*row) if row else None


def ensure(connection: Connection, tracker: str, repository_id: int, repository: str, number: int) -> ThreadRecord:
    """The thread at this place, made if need be."""
    if found := find(connection, tracker, repository_id, number):
        return found
    place = {"tracker": tracker, "repository_id": repository_id, "repository": repository, "number": number}
    new = insert(threads).values(**place, private=False, invited=False, removed=False, obeyed=[])
    return get(connection, connection.execute(new.returning(threads.c.id)).scalar_one())


def change(connection: Connection, thread_id: int, **values: Any) -> None:
    """Set some columns. Receiving and working change different ones, so neither writes a whole row."""
    connection.execute(update(threads).where(threads.c.id == thread_id).values(values))


def clear_names(connection: Connection, which: ColumnElement[bool]) -> None:
    """Keep only numbers of threads that are left without a report. The next event brings the names again.

    A thread in the outbox needs them until its work is done.
    """
    idle = ~exists().where(outbox.c.thread_id == threads.c.id)
    connection.execute(update(threads).where(which, idle).values(repository="", url=None, last_word=None))


def make_private(connection: Connection, tracker: str, repository_id: int) -> list[int]:
    """Note that a repository is private. Returns the threads whose reports were filed while it was not."""
    public = threads.c.tracker == tracker, threads.c.repository_id == repository_id, ~threads.c.private
    changed = update(threads).where(*public).values(private=True).returning(threads.c.id, threads.c.report_id)
    return [thread_id for thread_id, report_id in connection.execute(changed) if report_id]


def with_public_reports(connection: Connection, tracker: str) -> list[ThreadRecord]:
    """The threads of a tracker that have a public report, in order of repository."""
    query = select(*columns(threads, ThreadRecord)).join_from(threads, reports, threads.c.report_id == reports.c.id)
    query = query.where(threads.c.tracker == tracker, ~reports.c.private).order_by(threads.c.repository_id)
    return [ThreadRecord(*row) for row in connection.execute(query)]


def of_report(connection: Connection, report_id: str) -> list[int]:
    """The id of the thread that a report was made from, if the bot may speak there."""
    return list(connection.scalars(select(threads.c.id).where(threads.c.report_id == report_id, threads.c.invited)))


def followers(connection: Connection, report_id: str) -> list[int]:
    """The latest open threads whose comment may name this report as an earlier one."""
    own = reports.alias()
    query = (
        select(threads.c.id)
        .join(reports, reports.c.id == threads.c.report_id)
        .join(own, and_(own.c.id == report_id, own.c.issue_id == reports.c.issue_id))
        .where(reports.c.created_at > own.c.created_at)
        .where(threads.c.comment_id.is_not(None), threads.c.state == "open")
    )
    return list(connection.scalars(query.order_by(reports.c.created_at.desc()).limit(_MAX_FOLLOWERS)))


def earlier(connection: Connection, report_id: str, limit: int) -> list[Sibling]:
    """The first reports of this report's issue that it may quote, those of its own project ahead of the rest."""
    own = connection.execute(select(reports).where(reports.c.id == report_id)).first()
    if own is None or own.issue_id is None:
        return []
    # Trackers count time in seconds, so within one the lower number came first.
    number = connection.scalar(select(threads.c.number).where(threads.c.report_id == report_id)) or 0
    before = (reports.c.created_at < own.created_at) | (
        (reports.c.created_at == own.created_at) & (threads.c.number < number)
    )
    visible = reports.c.scope == own.scope if own.private else ~reports.c.private
    quotable = and_(
        reports.c.origin != "anonymous", reports.c.url.is_not(None), reports.c.url.is_distinct_from(own.url)
    )
    wanted = and_(reports.c.issue_id == own.issue_id, before, visible, quotable)
    near = _siblings(connection, and_(wanted, reports.c.project == own.project), limit)
    far = _siblings(connection, and_(wanted, reports.c.project.is_distinct_from(own.project)), limit)
    return list({sibling.url: sibling for sibling in near + far}.values())[:limit]


def _siblings(connection: Connection, wanted: ColumnElement[bool], limit: int) -> list[Sibling]:
    known = threads.c.tracker, threads.c.repository_id, threads.c.number, threads.c.state, threads.c.last_word
    query = select(reports.c.url, reports.c.title, *known).where(wanted)
    joined = query.outerjoin_from(reports, threads, threads.c.report_id == reports.c.id)
    return [Sibling(*row) for row in connection.execute(joined.order_by(reports.c.created_at).limit(limit))]
