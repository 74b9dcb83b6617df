"""The queue: reproductions and jobs that have not ended, whose turn it is, and the leases.

Writers take turns (see `Database`), so a job that one transaction finds free is leased by nobody else.
"""

import secrets
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, bindparam, case, delete, func, insert, select, update

from app.store.ledger import Record, Values
from app.store.schema.ledger import open_jobs, open_reproductions
from app.store.types import now

_open, _job = open_reproductions.c, open_jobs.c
_LEASED, _WAITING = _job.leased_until.is_not(None), _job.leased_until.is_(None)
_LOAD = select(func.count(), func.count().filter(_open.submitter == bindparam("submitter"))).select_from(
    open_reproductions
)
_UNPLANNED = select(_open.report_id).where(~_open.planned).order_by(_open.created_at).limit(bindparam("count"))
_BY_TARGET = select(_job.target, func.count().filter(_WAITING), func.count().filter(_LEASED)).group_by(_job.target)
_HELD = (
    select(_open.submitter, func.count().label("jobs"))
    .join_from(open_jobs, open_reproductions)
    .where(_LEASED)
    .group_by(_open.submitter)
    .subquery()
)
_HOLDS = func.coalesce(_HELD.c.jobs, 0)
_IN_LINE = (
    select(open_jobs, _open.submitter)
    .join_from(open_jobs, open_reproductions)
    .outerjoin(_HELD, _HELD.c.submitter == _open.submitter)
    .where(_WAITING)
    .order_by(_HOLDS, _open.turn, _open.created_at, _job.position)
    .limit(1)
)


def load(connection: Connection, submitter: str) -> tuple[int, int]:
    """How many reproductions are open: in all, and of this submitter."""
    total, own = connection.execute(_LOAD, {"submitter": submitter}).one()
    return total, own


def enqueue(connection: Connection, report_id: str, submitter: str, *, planned: bool) -> None:
    """Open a reproduction, at the back of the line."""
    time = now()
    values = {"report_id": report_id, "submitter": submitter, "created_at": time, "turn": time}
    connection.execute(insert(open_reproductions), values | {"planned": planned, "started": planned})


def dequeue(connection: Connection, report_id: str) -> bool:
    """End a reproduction and drop its open jobs. False if it was not open."""
    return bool(connection.execute(delete(open_reproductions).where(_open.report_id == report_id)).rowcount)


def set_progress(connection: Connection, report_id: str, progress: Values | None) -> None:
    """Say how far a reduction has come."""
    connection.execute(update(open_reproductions).where(_open.report_id == report_id), {"progress": progress})


def begin(connection: Connection, report_id: str) -> bool:
    """Note that a worker has begun one of a reproduction's jobs. True if it is the first."""
    statement = update(open_reproductions).where(_open.report_id == report_id, ~_open.started)
    return bool(connection.execute(statement, {"started": True}).rowcount)


def unplanned(connection: Connection, count: int) -> Sequence[str]:
    """The oldest reports whose reproduction has no jobs yet."""
    return connection.scalars(_UNPLANNED, {"count": count}).all()


def begin_planning(connection: Connection, report_id: str) -> bool:
    """Whether the caller is the one to plan this reproduction."""
    statement = update(open_reproductions).where(_open.report_id == report_id, ~_open.planned)
    return bool(connection.execute(statement, {"planned": True}).rowcount)


def add(connection: Connection, report_id: str, jobs: Sequence[tuple[str, int, str]]) -> None:
    """Open jobs, each given as its name, position and target."""
    fresh = {"report_id": report_id, "deliveries": 0, "attempts": 0, "running": False}
    rows = [
        fresh | {"id": secrets.token_hex(12), "name": name, "position": position, "target": target}
        for name, position, target in jobs
    ]
    connection.execute(insert(open_jobs), rows)


def get(connection: Connection, job_id: str) -> Record | None:
    """A job, unless it has ended or was superseded."""
    return connection.execute(_jobs_where(_job.id == job_id)).first()


def remove(connection: Connection, job_id: str) -> None:
    """End a job."""
    connection.execute(delete(open_jobs).where(_job.id == job_id))


def change(connection: Connection, job_id: str, **values: object) -> None:
    """Set a job's counts or its lease."""
    connection.execute(update(open_jobs).where(_job.id == job_id), values)


def next_in_line(connection: Connection, shares: Mapping[str, int]) -> Record | None:
    """The waiting job whose turn it is, with its `submitter`.

    `shares` has the targets with room, each with the number of leased jobs at which a submitter gets no more there.
    Submitters with the fewest jobs leased come first; then they take turns; each one's own jobs go oldest first.
    """
    if not shares:
        return None
    return connection.execute(_IN_LINE.where(case(dict(shares), value=_job.target, else_=0) > _HOLDS)).first()


def send_to_back(connection: Connection, submitter: str) -> None:
    """End a submitter's turn."""
    connection.execute(update(open_reproductions).where(_open.submitter == submitter), {"turn": now()})


def expired(connection: Connection, time: datetime) -> Sequence[Record]:
    """The jobs whose lease ended before `time`."""
    return connection.execute(_jobs_where(_job.leased_until < time)).all()


def waiting_for(connection: Connection, target: str) -> Record | None:
    """Any job that waits for a target."""
    return connection.execute(_jobs_where(_WAITING, _job.target == target).limit(1)).first()


def by_target(connection: Connection) -> tuple[dict[str, int], dict[str, int]]:
    """How many jobs wait, and how many are leased, for each target that has any."""
    rows = connection.execute(_BY_TARGET).all()
    return {row[0]: row[1] for row in rows if row[1]}, {row[0]: row[2] for row in rows if row[2]}


def backlog(connection: Connection) -> tuple[int, datetime | None]:
    """How many reproductions are open, and since when the oldest is."""
    count, oldest = connection.execute(select(func.count(), func.min(_open.created_at))).one()
    return count, oldest


def _jobs_where(*conditions: ColumnElement[bool]) -> Select[*tuple[Any, ...]]:
    return select(open_jobs).where(*conditions)
