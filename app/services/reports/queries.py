"""Reads and deletes reports, and finds them by where they were first reported."""

from dataclasses import replace

from app.classifiers import log_view
from app.parts import Contents
from app.services.access import NO_REPORT, Caller, find_editable_report, find_report, require_reader, require_token
from app.services.context import Context
from app.services.errors import NotFound
from app.services.issues import grouping
from app.services.reports import inputs, views
from app.services.reports.views import ReportPage, ReportSummaryView, ReportView, report_summary
from app.store import reports


def get_report(ctx: Context, caller: Caller, report_id: str) -> ReportView:
    """A report with its answer."""
    require_reader(ctx, caller)
    with ctx.database.read() as connection:
        return views.load(ctx, connection, caller, find_report(connection, report_id))


def report_parts(ctx: Context, caller: Caller, report_id: str) -> Contents:
    """What a report is made of. The text is redacted."""
    require_reader(ctx, caller)
    with ctx.database.read() as connection:
        found = reports.contents(connection, report_id)
    if found is None:
        raise NotFound(NO_REPORT)
    return found


def report_page(ctx: Context, caller: Caller, report_id: str) -> ReportPage:
    """A report with its folded log and its latest duplicates."""
    report, found = get_report(ctx, caller, report_id), report_parts(ctx, caller, report_id)
    built = found.build_log if report.from_build else None
    unmarked = replace(report.diagnosis, findings=[], evidence=[])
    return ReportPage(
        report=report,
        log=log_view(found.text, unmarked if built else report.diagnosis) if found.text else [],
        build_log=log_view(built, report.diagnosis) if built else [],
        parts=found,
        duplicates=duplicates(ctx, caller, report_id),
    )


def duplicates(
    ctx: Context, caller: Caller, report_id: str, *, limit: int = 10, quotable: bool = False
) -> list[ReportSummaryView]:
    """The latest other reports of the same bug or, for a bot, the earliest that are not anonymous.

    One private report's link does not lead to another's, so only maintainers see those.
    """
    require_reader(ctx, caller)
    with ctx.database.read() as connection:
        report = find_report(connection, report_id)
        if report.issue_id is None or (report.private and not caller.maintains):
            return []
        found = reports.of_issue(connection, report.issue_id, limit=limit + 1, oldest_first=quotable, trusted=quotable)
    return [report_summary(other) for other in found if other.id != report.id][:limit]


def delete_report(ctx: Context, caller: Caller, report_id: str) -> None:
    """Delete a report for good."""
    require_reader(ctx, caller)
    with ctx.database.read() as connection:
        find_editable_report(connection, caller, report_id)  # Only someone who may delete gets to use the reserve.
    with ctx.database.write(use_reserve=True) as connection:
        grouping.remove(ctx, connection, find_editable_report(connection, caller, report_id))


def find_by_url(ctx: Context, caller: Caller, url: str) -> list[ReportView]:
    """The caller's own reports of an external URL, oldest first; for a maintainer, all but the anonymous.

    A URL can be guessed, so it never opens someone else's report.
    """
    require_token(caller)
    with ctx.database.read() as connection:
        found = reports.by_url(connection, inputs.required_url(url), None if caller.maintains else caller.owner)
        return [views.load(ctx, connection, caller, report) for report in found]
