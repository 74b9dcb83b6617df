"""Readers' votes on which remedies worked."""

from sqlalchemy import Connection

from app.services.access import Caller, find_issue, find_report, pseudonym, require_reader
from app.services.context import Context
from app.services.issues.remedies import RemedyView, of_issue, pick
from app.services.reports import views
from app.store import feedback, issues
from app.store.records import IssueRecord


def worked_for_report(ctx: Context, caller: Caller, report_id: str, key: str) -> RemedyView:
    """Count a "this worked" from a report's page, once a reader. A private report's vote shows on no public page."""
    require_reader(ctx, caller)
    voter = pseudonym(ctx, caller)
    with ctx.database.write() as connection:
        report = find_report(connection, report_id)
        pick(views.load(ctx, connection, caller, report).remedies, key)
        if report.issue_id:
            _vote(connection, issues.own_row(connection, report.issue_id), key, voter)
        else:
            feedback.add_vote(connection, report.id, key, voter)
        return pick(views.load(ctx, connection, caller, report).remedies, key)


def worked_for_issue(ctx: Context, caller: Caller, issue_id: int, key: str) -> RemedyView:
    """Count a "this worked" from an issue's page, once a reader."""
    require_reader(ctx, caller)
    voter = pseudonym(ctx, caller)
    with ctx.database.write() as connection:
        issue = find_issue(connection, caller, issue_id)
        of_issue(ctx, connection, issue, key)
        _vote(connection, issue, key, voter)
        return of_issue(ctx, connection, issue, key)


def _vote(connection: Connection, issue: IssueRecord, key: str, voter: str) -> None:
    feedback.add_vote(connection, issue.id, key, voter)
    issues.update(connection, issue, advised=True)
