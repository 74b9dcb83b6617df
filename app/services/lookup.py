"""Loads a report or an issue for a caller, or refuses as if it were not there."""

from sqlalchemy import Connection

from app.services.access import Caller, may_edit
from app.services.errors import Forbidden, NotFound, Unauthenticated
from app.store import issues, reports
from app.store.records import IssueRecord, ReportRecord

NO_REPORT = "There is no such report. It may have been deleted."


def report(connection: Connection, report_id: str) -> ReportRecord:
    """Any report: its id is unguessable, so knowing it is the right to read it."""
    found = reports.get(connection, report_id)
    if found is None:
        raise NotFound(NO_REPORT)
    return found


def editable_report(connection: Connection, caller: Caller, report_id: str) -> ReportRecord:
    """A report that the caller may change or delete."""
    found = report(connection, report_id)
    if may_edit(caller, found):
        return found
    if caller.signed_in or caller.edit_token:
        raise Forbidden("Only the report's submitter, with its edit token, or a maintainer may change it.")
    raise Unauthenticated("Changing a report needs the edit token that came with it, or a maintainer's token.")


def issue(connection: Connection, caller: Caller, issue_id: int) -> IssueRecord:
    """The issue that an id leads to, after any merges."""
    found = issues.root(connection, issue_id)
    if found is None or (found.private and not caller.maintains):
        raise NotFound("There is no such issue.")
    return found
