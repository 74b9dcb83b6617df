"""The remedies to show for a failure, in order, and those that maintainers write for an issue."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from app.classifiers.model import Diagnosis, Remedy
from app.services.access import Caller, find_issue, require_maintainer
from app.services.context import Context
from app.services.errors import Invalid, NotFound
from app.services.issues import index
from app.services.reports import inputs
from app.store import feedback, history, issues
from app.store.feedback import RemedyRecord
from app.store.records import IssueRecord

MAINTAINERS = "m"
"""The key of a maintainer's remedy is this and its id."""
_NO_REMEDY = "There is no such remedy here. It may have been removed."


@dataclass(frozen=True, slots=True)
class RemedyView:
    """A remedy, with what readers say of it. Text between backticks is code."""

    key: str
    """Names it in a vote and, if a maintainer wrote it, in an edit."""
    title: str
    detail: str
    command: str | None
    audience: str
    by_maintainer: bool
    author: str | None
    worked: int
    sources: Sequence[str] = ()
    """The addresses of public threads in which it worked."""


def gather(
    connection: Connection,
    diagnosis: Diagnosis | None,
    seen: list[IssueRecord],
    lone_report_id: str | None = None,
) -> list[RemedyView]:
    """The remedies of the issues in `seen`, then the first finding's. A report with no issue has its own votes."""
    advised = [issue.id for issue in seen if issue.advised]
    subjects: list[feedback.Subject] = [*advised, lone_report_id] if lone_report_id else [*advised]
    worked = Counter(feedback.votes_on(connection, subjects) if subjects else {})
    written = [
        RemedyView(key := f"{MAINTAINERS}{r.id}", r.title, r.detail, r.command, "user", True, r.author, worked[key])
        for issue_id in advised
        for r in feedback.remedies_of(connection, issue_id)
    ]
    known = [
        RemedyView(key := _key(r), r.title, r.detail, r.command, r.audience, False, None, worked[key], r.sources)
        for r in (diagnosis.findings[0].remedies if diagnosis and diagnosis.findings else ())
    ]
    return written + known


def _key(remedy: Remedy) -> str:
    return "r" + hashlib.sha256(remedy.title.encode("utf-8", "replace")).hexdigest()[:12]


def add(
    ctx: Context, caller: Caller, issue_id: int, *, title: str, detail: str = "", command: str | None = None
) -> RemedyView:
    """Add a remedy, which the issue's reporters then see first."""
    require_maintainer(caller)
    wording = _wording(title, detail, command)
    with ctx.database.write() as connection:
        issue = find_issue(connection, caller, issue_id)
        remedy_id = feedback.add_remedy(connection, issue.id, caller.name, **wording)
        issues.update(connection, issue, advised=True)
        _record(
            ctx, connection, caller, issue.id, remedy_id, f"Added the remedy “{wording['title']}”.", {"removed": True}
        )
        return of_issue(ctx, connection, issue, f"{MAINTAINERS}{remedy_id}")


def edit(
    ctx: Context, caller: Caller, issue_id: int, key: str, *, title: str, detail: str = "", command: str | None = None
) -> RemedyView:
    """Reword a maintainer's remedy. It keeps its votes."""
    require_maintainer(caller)
    wording = _wording(title, detail, command)
    with ctx.database.write() as connection:
        issue = find_issue(connection, caller, issue_id)
        remedy = _written(connection, issue, key)
        feedback.change_remedy(connection, remedy.id, **wording)
        before = {name: getattr(remedy, name) for name in wording}
        _record(ctx, connection, caller, remedy.issue_id, remedy.id, f"Edited the remedy “{wording['title']}”.", before)
        return of_issue(ctx, connection, issue, key)


def remove(ctx: Context, caller: Caller, issue_id: int, key: str) -> None:
    """Stop showing a maintainer's remedy."""
    require_maintainer(caller)
    with ctx.database.write() as connection:
        remedy = _written(connection, find_issue(connection, caller, issue_id), key)
        feedback.change_remedy(connection, remedy.id, removed=True)
        summary = f"Removed the remedy “{remedy.title}”."
        _record(ctx, connection, caller, remedy.issue_id, remedy.id, summary, {"removed": False})


def _wording(title: str, detail: str, command: str | None) -> dict[str, str | None]:
    checked = inputs.line(title, "title", inputs.MAX_TITLE)
    if checked is None:
        raise Invalid("A remedy needs a title: what to do, in a few words.", "title")
    return {
        "title": checked,
        "detail": inputs.prose(detail, "detail") or "",
        "command": inputs.prose(command, "command"),
    }


def _written(connection: Connection, issue: IssueRecord, key: str) -> RemedyRecord:
    for remedy in feedback.remedies_of(connection, issue.id):
        if key == f"{MAINTAINERS}{remedy.id}":
            return remedy
    raise NotFound(_NO_REMEDY)


def of_issue(ctx: Context, connection: Connection, issue: IssueRecord, key: str) -> RemedyView:
    """The remedy with this key on an issue's page."""
    sample = next((index.shown(ctx, issue.family, *found) for found in index.samples(connection, issue.id, 1)), None)
    return pick(gather(connection, sample, [issue]), key)


def pick(offered: list[RemedyView], key: str) -> RemedyView:
    """The remedy with this key."""
    for remedy in offered:
        if remedy.key == key:
            return remedy
    raise NotFound(_NO_REMEDY)


def _record(
    ctx: Context,
    connection: Connection,
    caller: Caller,
    issue_id: int,
    remedy_id: int,
    summary: str,
    before: dict[str, Any],
) -> None:
    history.add(connection, issue_id, caller.name, "remedy", summary, undo={"remedy": remedy_id, "before": before})
    index.describe(ctx, connection, issues.own_row(connection, issue_id))
