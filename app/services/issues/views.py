"""An issue as lists and links show it. Any text in a view may be a user's: escape it."""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Literal, cast

from sqlalchemy import Connection

from app.services.context import Context
from app.services.issues import index, regressions
from app.store import counts
from app.store.records import IssueRecord
from app.store.types import now

State = Literal["open", "regressed", "resolved", "ignored"]
TREND_DAYS = 14


@dataclass(frozen=True, slots=True)
class IssueView:
    """An issue, as lists and links show it."""

    id: int
    title: str
    quotable_title: str
    """A title that holds no anonymous text: the only one that a bot may post."""
    state: State
    report_count: int
    first_seen: datetime
    last_seen: datetime
    family: str | None
    """None for an unrecognised failure."""
    family_by_hand: bool
    stage: str | None
    project: str | None
    """None where the bug is everyone's, or the project is unknown."""
    private: bool
    """Only maintainers can open a private issue's page."""
    note: str | None
    """What the maintainer wrote on resolving or ignoring it."""
    fixed_in: str | None
    fixed_in_part: str | None
    """Whose version `fixed_in` is: "application" or "driver"."""
    fixed_in_name: str | None
    """That application's name or that driver's id, if it is a known one."""
    fix: str | None
    """The three in words, such as "hashcat 6.2.6"."""
    upstream_url: str | None
    trend: list[int] = field(default_factory=list)
    """Reports a day, ending today. Only lists and the issue's own page fill it."""
    project_report_count: int | None = None
    """In a list that is filtered by project: how many of its reports are that project's."""

    @property
    def path(self) -> str:
        """The path of its page."""
        return f"/issues/{self.id}"


def issue_view(ctx: Context, issue: IssueRecord, trend: list[int] | None = None) -> IssueView:
    """One issue."""
    return IssueView(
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
        fixed_in_name=regressions.fixed_name(issue),
        fix=regressions.fix_in_words(issue),
        upstream_url=issue.upstream_url,
        trend=trend or [],
    )


def with_trends(ctx: Context, connection: Connection, found: list[IssueRecord]) -> list[IssueView]:
    """Issues for a list, each with its last days' reports."""
    trends = counts.series(connection, [issue.id for issue in found], "day", last_days(TREND_DAYS))
    return [issue_view(ctx, issue, trends[issue.id]) for issue in found]


def last_days(number: int) -> list[str]:
    """The days up to today, in UTC."""
    today = now().date()
    return [(today - timedelta(days=back)).isoformat() for back in reversed(range(number))]


def months_since(start: date, most: int) -> list[str]:
    """The months from `start` up to this one, or the last `most` of them."""
    first, last = (day.year * 12 + day.month - 1 for day in (start, now().date()))
    first = min(last, max(first, last - most + 1))
    return [f"{month // 12:04}-{month % 12 + 1:02}" for month in range(first, last + 1)]
