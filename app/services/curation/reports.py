"""Maintainers' corrections of one report."""

from dataclasses import replace

from sqlalchemy import Connection

from app.classifiers.model import Diagnosis
from app.classifiers.parse.drivers import DRIVERS
from app.services.access import NO_REPORT, Caller, find_report, require_maintainer
from app.services.context import Context
from app.services.curation import merge
from app.services.curation.decisions import checked_family
from app.services.errors import Conflict, Invalid, NotFound
from app.services.issues import grouping
from app.services.issues.corrections import Place
from app.services.issues.views import IssueView, issue_view
from app.store import history, issues, reports
from app.store.records import ReportRecord


def give_family(ctx: Context, caller: Caller, report_id: str, family: str | None) -> IssueView:
    """Pin a report that has no issue in a new issue of this family."""
    require_maintainer(caller)
    family = checked_family(ctx, family)
    if family is None:
        raise Invalid("Choose a family.", "family")
    with ctx.database.write() as connection:
        report = find_report(connection, report_id)
        if report.issue_id:
            raise Conflict(f"This report is in issue #{report.issue_id}. Set the family there.")
        issue = issues.create(connection, report.scope, report.private, report.created_at)
        issues.update(connection, issue, family=family, family_by_hand=True)
        undo = {"home": issue.id, "reports": merge.pin(ctx, connection, [report], Place(issue.id, issue)), "keys": []}
        summary = f"Made this issue for a report, and set the family to `{family}`."
        history.add(connection, issue.id, caller.name, "move", summary, undo=undo)
        return issue_view(ctx, issues.own_row(connection, issue.id))


def set_driver(ctx: Context, caller: Caller, report_id: str, driver: str | None) -> None:
    """Correct the driver that was read from a report. None goes back to that one."""
    require_maintainer(caller)
    driver = (driver or "").strip().lower() or None
    if driver not in (None, "other", *DRIVERS):
        raise Invalid(f"The driver must be one of: {', '.join(DRIVERS)}, other.", "driver")
    with ctx.database.write() as connection:
        report = find_report(connection, report_id)
        if driver == report.driver_by_hand:
            return
        store_driver(ctx, connection, report, driver)
        if report.home_id:
            summary = f"Set a report's driver to `{driver}`." if driver else "Went back to a report's diagnosed driver."
            undo = {"report": report.id, "driver": report.driver_by_hand}
            history.add(connection, report.home_id, caller.name, "driver", summary, undo=undo)


def store_driver(ctx: Context, connection: Connection, report: ReportRecord, driver: str | None) -> None:
    """Change a report's driver, with the counts of its issue. It stays in that issue."""
    result = reports.result(connection, report.id)
    if result is None:
        raise NotFound(NO_REPORT)
    new = grouping.with_driver(replace(report, driver_by_hand=driver), Diagnosis.from_dict(result.diagnosis))
    grouping.relocate(ctx, connection, [(report, new)])
