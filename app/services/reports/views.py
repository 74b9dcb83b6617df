"""A report's views, for a caller whose right to it has been checked. Any text in them may be a user's: escape it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from app.classifiers import Segment
from app.classifiers.model import Diagnosis
from app.parts import Contents
from app.services.access import NO_REPORT, Caller, may_edit
from app.services.context import Context
from app.services.errors import NotFound
from app.services.issues import corrections, index, regressions, remedies, scopes, similar
from app.services.issues.regressions import Standing
from app.services.issues.remedies import RemedyView
from app.services.issues.similar import Similar
from app.services.issues.views import IssueView, issue_view
from app.services.reproductions.views import ReproductionView, reproduction_view
from app.store import issues, reports
from app.store.records import IssueRecord, ReportRecord


@dataclass(frozen=True, slots=True)
class ReportSummaryView:
    """A report, as lists show it."""

    id: str
    created_at: datetime
    title: str | None
    source_url: str | None
    """Where it was reported: an http or https address."""
    project: str | None
    origin: str
    """Who sent it: "anonymous", "token", "tracker" or "operator". A bot may link and quote all but the first."""
    private: bool
    pinned: bool
    family: str | None
    driver: str | None
    driver_version: str | None
    device: str | None
    os: str | None
    version: str | None

    @property
    def path(self) -> str:
        """The path of its page."""
        return f"/reports/{self.id}"


@dataclass(frozen=True, slots=True)
class ReportView(ReportSummaryView):
    """A report with its answer."""

    updated_at: datetime
    diagnosis: Diagnosis
    """With maintainers' corrections."""
    diagnosed: Diagnosis
    """Without them."""
    driver_by_hand: str | None
    from_build: bool
    """The paste showed no cause, so the findings and their line numbers come from a worker's log."""
    has_kernel: bool
    issue: IssueView | None
    known_issue: IssueView | None
    """For a private report: the public issue that it would have joined."""
    standing: Standing | None
    remedies: list[RemedyView]
    """For the first finding, in the order to show: maintainers' first."""
    similar: list[Similar]
    reproduction: ReproductionView | None
    fix_worked: bool
    """The kernel or its options were revised, and the targets that showed the failure now build it."""
    fails_otherwise: bool
    """After such a revision, those targets no longer show the log's failure, but one of them shows another."""
    can_edit: bool
    notice: str | None = None
    """Something that the submitter should hear now, such as why the report was made private."""
    edit_token: str | None = field(default=None, repr=False)
    """Set only in the reply to the submission that made the report."""

    @property
    def corrected(self) -> Diagnosis | None:
        """The diagnosis, if a correction has changed it."""
        return None if self.diagnosis is self.diagnosed else self.diagnosis


@dataclass(frozen=True, slots=True)
class ReportPage:
    """All that a report's page shows."""

    report: ReportView
    log: list[Segment]
    """The paste, folded and marked. Empty if there is none."""
    build_log: list[Segment]
    """The worker's log, where the findings come from it."""
    parts: Contents
    duplicates: list[ReportSummaryView]
    """The latest other reports of its issue."""


def report_fields(report: ReportRecord) -> dict[str, Any]:
    """The fields of `ReportSummaryView`."""
    return {
        "id": report.id,
        "created_at": report.created_at,
        "title": report.title,
        "source_url": report.url,
        "project": report.given_project or report.project,
        "origin": report.origin,
        "private": report.private,
        "pinned": report.pinned,
        "family": report.family,
        "driver": report.driver,
        "driver_version": report.driver_version,
        "device": report.device,
        "os": report.os,
        "version": report.version,
    }


def report_summary(report: ReportRecord) -> ReportSummaryView:
    """One report."""
    return ReportSummaryView(**report_fields(report))


def load(
    ctx: Context, connection: Connection, caller: Caller, report: ReportRecord, notice: str | None = None
) -> ReportView:
    """The view of a stored report."""
    result = reports.result(connection, report.id)
    if result is None:
        raise NotFound(NO_REPORT)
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
        failed_on=result.failed_on or (),
        reproduction=reproduction_view(connection, report.id),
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
    reproduction: ReproductionView | None,
    from_build: bool = False,
    failed_on: Sequence[str] = (),
    notice: str | None = None,
    edit_token: str | None = None,
) -> ReportView:
    """The view of a report whose pieces are already loaded, as they are right after a submission."""
    public = corrections.public_place(connection, report, diagnosis)
    known, family = public.issue if public else None, corrections.decided_family(report, issue, public)
    shown = corrections.correct(ctx.catalog, report, diagnosis, family)
    seen = [found for found in (issue, known) if found]
    # A link to one report of a private repository does not open that repository's other issues.
    realms = ["", report.scope] if caller.maintains and scopes.is_repository(report.scope) else [""]
    terms = index.terms_of(diagnosis, report.family) if diagnosis.outcome != "no-failure" else []
    since_revision = reproduction.verdicts_on(failed_on) if reproduction and not from_build else set()
    return ReportView(
        **report_fields(replace(report, family=family or report.family)),
        updated_at=report.updated_at,
        diagnosis=shown,
        diagnosed=diagnosis,
        driver_by_hand=report.driver_by_hand,
        from_build=from_build,
        has_kernel=has_kernel,
        issue=issue_view(ctx, issue) if issue else None,
        known_issue=issue_view(ctx, known) if known else None,
        standing=next(filter(None, (regressions.standing(report, found) for found in seen)), None),
        remedies=remedies.gather(connection, shown, seen, None if issue or edit_token else report.id),
        similar=similar.find_similar(ctx, connection, terms, realms, issue.id if issue else None),
        reproduction=reproduction,
        fix_worked=since_revision == {"builds"},
        fails_otherwise=since_revision - {"builds"} == {"fails"},
        can_edit=edit_token is not None or may_edit(caller, report),
        notice=notice,
        edit_token=edit_token,
    )
