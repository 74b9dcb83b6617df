"""Builds a report's view. The caller's right to it has been checked."""

from sqlalchemy import Connection

from app.classifiers.model import Diagnosis
from app.services import lookup, reproductions
from app.services.access import Caller, may_edit
from app.services.context import Context
from app.services.errors import NotFound
from app.services.issues import advice, index, regressions, scopes, similar
from app.services.summaries import issue_summary, report_fields
from app.services.views import ReportView
from app.store import issues, reports
from app.store.records import IssueRecord, ReportRecord


def load(
    ctx: Context, connection: Connection, caller: Caller, report: ReportRecord, notice: str | None = None
) -> ReportView:
    """The view of a stored report."""
    result = reports.result(connection, report.id)
    if result is None:
        raise NotFound(lookup.NO_REPORT)
    issue = issues.root(connection, report.issue_id) if report.issue_id else None
    return build(
        ctx,
        connection,
        caller,
        report,
        Diagnosis.from_dict(result.diagnosis),
        issue,
        from_build=result.from_build,
        has_kernel=result.has_kernel,
        reproduction=reproductions.view(connection, report.id),
        notice=notice,
    )


def build(
    ctx: Context,
    connection: Connection,
    caller: Caller,
    report: ReportRecord,
    diagnosis: Diagnosis,
    issue: IssueRecord | None,
    *,
    has_kernel: bool,
    reproduction: reproductions.ReproductionView | None,
    from_build: bool = False,
    notice: str | None = None,
    edit_token: str | None = None,
) -> ReportView:
    """The view of a report whose pieces are at hand, as they are right after a submission."""
    known = _public_twin(connection, report, diagnosis)
    seen = [found for found in (issue, known) if found]
    # A link to one report of a private repository does not open that repository's other issues.
    realms = ["", report.scope] if caller.maintains and scopes.is_repository(report.scope) else [""]
    terms = index.terms_of(diagnosis, report.family) if diagnosis.outcome != "no-failure" else []
    return ReportView(
        **report_fields(report),
        updated_at=report.updated_at,
        diagnosis=diagnosis,
        from_build=from_build,
        has_kernel=has_kernel,
        issue=issue_summary(ctx, issue) if issue else None,
        known_issue=issue_summary(ctx, known) if known else None,
        standing=next(filter(None, (regressions.standing(report, found) for found in seen)), None),
        remedies=advice.gather(ctx, connection, diagnosis, seen, None if issue or edit_token else report.id),
        similar=similar.similar(ctx, connection, terms, realms, issue.id if issue else None),
        reproduction=reproduction,
        can_edit=edit_token is not None or may_edit(caller, report),
        notice=notice,
        edit_token=edit_token,
    )


def _public_twin(connection: Connection, report: ReportRecord, diagnosis: Diagnosis) -> IssueRecord | None:
    if not report.private or report.fingerprint is None:
        return None
    found = issues.by_key(connection, (scopes.public_scope(report.project, diagnosis), report.fingerprint))
    return found[1] if found else None
