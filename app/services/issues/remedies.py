"""Remedies that learn: maintainers write them, and readers say which worked."""

from typing import Any

from sqlalchemy import Connection

from app.classifiers.model import Diagnosis
from app.services import lookup
from app.services.access import Caller, pseudonym, require_maintainer, require_reader
from app.services.context import Context
from app.services.errors import Invalid, NotFound
from app.services.issues import advice, index
from app.services.reports import inputs, views
from app.services.views import Advice
from app.store import feedback, history, issues
from app.store.feedback import RemedyRecord
from app.store.records import IssueRecord

_NO_REMEDY = "There is no such remedy here. It may have been removed."


def add(
    ctx: Context, caller: Caller, issue_id: int, *, title: str, detail: str = "", command: str | None = None
) -> Advice:
    """Add a remedy, which the issue's reporters then see first."""
    require_maintainer(caller)
    wording = _wording(title, detail, command)
    with ctx.database.write() as connection:
        issue = lookup.issue(connection, caller, issue_id)
        remedy_id = feedback.add_remedy(connection, issue.id, caller.name, **wording)
        issues.update(connection, issue, advised=True)
        _record(
            ctx, connection, caller, issue.id, remedy_id, f"Added the remedy “{wording['title']}”.", {"removed": True}
        )
        return _of_issue(ctx, connection, issue, f"{advice.MAINTAINERS}{remedy_id}")


def edit(
    ctx: Context, caller: Caller, issue_id: int, key: str, *, title: str, detail: str = "", command: str | None = None
) -> Advice:
    """Reword a maintainer's remedy. It keeps its votes."""
    require_maintainer(caller)
    wording = _wording(title, detail, command)
    with ctx.database.write() as connection:
        issue = lookup.issue(connection, caller, issue_id)
        remedy = _written(connection, issue, key)
        feedback.change_remedy(connection, remedy.id, **wording)
        before = {name: getattr(remedy, name) for name in wording}
        _record(ctx, connection, caller, remedy.issue_id, remedy.id, f"Edited the remedy “{wording['title']}”.", before)
        return _of_issue(ctx, connection, issue, key)


def remove(ctx: Context, caller: Caller, issue_id: int, key: str) -> None:
    """Stop showing a maintainer's remedy."""
    require_maintainer(caller)
    with ctx.database.write() as connection:
        remedy = _written(connection, lookup.issue(connection, caller, issue_id), key)
        feedback.change_remedy(connection, remedy.id, removed=True)
        summary = f"Removed the remedy “{remedy.title}”."
        _record(ctx, connection, caller, remedy.issue_id, remedy.id, summary, {"removed": False})


def worked_for_report(ctx: Context, caller: Caller, report_id: str, key: str) -> Advice:
    """Count a "this worked" from a report's page, once a reader. A private report's vote shows on no public page."""
    require_reader(ctx, caller)
    voter = pseudonym(ctx, caller)
    with ctx.database.write() as connection:
        report = lookup.report(connection, report_id)
        _pick(views.load(ctx, connection, caller, report).remedies, key)
        if report.issue_id:
            _vote(connection, issues.own_row(connection, report.issue_id), key, voter)
        else:
            feedback.add_vote(connection, report.id, key, voter)
        return _pick(views.load(ctx, connection, caller, report).remedies, key)


def worked_for_issue(ctx: Context, caller: Caller, issue_id: int, key: str) -> Advice:
    """Count a "this worked" from an issue's page, once a reader."""
    require_reader(ctx, caller)
    voter = pseudonym(ctx, caller)
    with ctx.database.write() as connection:
        issue = lookup.issue(connection, caller, issue_id)
        _of_issue(ctx, connection, issue, key)
        _vote(connection, issue, key, voter)
        return _of_issue(ctx, connection, issue, key)


def _vote(connection: Connection, issue: IssueRecord, key: str, voter: str) -> None:
    feedback.add_vote(connection, issue.id, key, voter)
    issues.update(connection, issue, advised=True)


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
        if key == f"{advice.MAINTAINERS}{remedy.id}":
            return remedy
    raise NotFound(_NO_REMEDY)


def _of_issue(ctx: Context, connection: Connection, issue: IssueRecord, key: str) -> Advice:
    sample: Diagnosis | None = next((found for _, found in index.samples(connection, issue.id, 1)), None)
    return _pick(advice.gather(ctx, connection, sample, [issue]), key)


def _pick(offered: list[Advice], key: str) -> Advice:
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
