"""Records as the short views that lists and links show."""

from datetime import date, timedelta
from typing import Any, cast

from sqlalchemy import Connection

from app.services.context import Context
from app.services.issues import index
from app.services.views import IssueSummary, ReportSummary, State
from app.store import counts
from app.store.records import IssueRecord, ReportRecord
from app.store.types import now

TREND_DAYS = 14


def issue_summary(ctx: Context, issue: IssueRecord, trend: list[int] | None = None) -> IssueSummary:
    """One issue."""
    return IssueSummary(
        id=issue.id,
        title=issue.title,
        quotable_title=issue.trusted_title or index.general_title(ctx, issue.family),
        state=cast(State, issue.state),
        report_count=issue.report_count,
        first_seen=issue.first_seen,
        last_seen=issue.last_seen,
        family=issue.family,
        family_by_hand=issue.family_by_hand,
        stage=issue.stage,
        project=issue.project,
        private=issue.private,
        note=issue.note,
        fixed_in=issue.fixed_in,
        fixed_in_part=issue.fixed_in_part,
        upstream_url=issue.upstream_url,
        trend=trend or [],
    )


def with_trends(ctx: Context, connection: Connection, found: list[IssueRecord]) -> list[IssueSummary]:
    """Issues for a list, each with its last days' reports."""
    trends = counts.series(connection, [issue.id for issue in found], "day", last_days(TREND_DAYS))
    return [issue_summary(ctx, issue, trends[issue.id]) for issue in found]


def last_days(number: int) -> list[str]:
    """The days up to today, in UTC."""
    today = now().date()
    return [(today - timedelta(days=back)).isoformat() for back in reversed(range(number))]


def months_since(start: date, most: int) -> list[str]:
    """The months from `start` up to this one, or the last `most` of them."""
    first, last = (day.year * 12 + day.month - 1 for day in (start, now().date()))
    first = min(last, max(first, last - most + 1))
    return [f"{month // 12:04}-{month % 12 + 1:02}" for month in range(first, last + 1)]


def report_fields(report: ReportRecord) -> dict[str, Any]:
    """The fields of `ReportSummary`."""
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


def report_summary(report: ReportRecord) -> ReportSummary:
    """One report."""
    return ReportSummary(**report_fields(report))
