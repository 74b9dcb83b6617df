"""Issues, for every entry point: one issue's page, its reports and its similar issues."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from app.classifiers.model import Diagnosis
from app.services.access import Caller, find_issue, require_maintainer, require_reader
from app.services.context import Context
from app.services.issues import fixed_in, index, remedies, scopes
from app.services.issues.pages import Page, checked_limit, parse_cursor
from app.services.issues.remedies import RemedyView
from app.services.issues.similar import Similar, find_similar
from app.services.issues.views import TREND_DAYS, IssueView, issue_view, last_days, months_since
from app.services.reports.views import ReportSummaryView, report_summary
from app.services.reproductions.views import ReproductionView, best_reproduction
from app.store import counts, history, issues, reports
from app.store.records import IssueRecord
from app.store.types import from_microseconds, microseconds


@dataclass(frozen=True, slots=True)
class Count:
    """How many reports have a value, or came in a day or a month."""

    value: str
    reports: int


@dataclass(frozen=True, slots=True)
class Event:
    """A line of an issue's history."""

    id: int
    created_at: datetime
    actor: str | None
    """None: the service itself."""
    kind: str
    summary: str
    other_issue_id: int | None
    """The other issue that a merge, a split or a move involved."""
    undone: bool
    undoable: bool


@dataclass(frozen=True, slots=True)
class GroupingView:
    """A fingerprint that leads to an issue, and the facts that were hashed."""

    issue_id: int
    fingerprint: str | None
    family: str | None
    facts: dict[str, str]


@dataclass(frozen=True, slots=True)
class IssuePage:
    """All that an issue's page shows. Asked for a merged issue, `issue.id` is that of the one it went into."""

    issue: IssueView
    scope: str
    """Who shares it, in words."""
    sample: Diagnosis | None
    """The diagnosis of an early report, with maintainers' corrections. None once all its reports are gone."""
    diagnosed: Diagnosis | None
    """The same without them."""
    sample_report_id: str | None
    grouping: list[GroupingView]
    """Its own first, then those of issues merged into it."""
    remedies: list[RemedyView]
    breakdowns: dict[str, list[Count]]
    """The commonest values of driver, driver_version, device, version, os and project."""
    unknown: dict[str, int]
    """For each of those, how many reports do not show it."""
    days: list[Count]
    months: list[Count]
    reports: Page[ReportSummaryView]
    similar: list[Similar]
    history: list[Event]
    reproduction: ReproductionView | None
    reproduction_report_id: str | None
    fixable: list[fixed_in.Fixable]
    """For a maintainer: what a fix may be in, the one at fault first."""

    @property
    def corrected(self) -> Diagnosis | None:
        """The sample, if a correction has changed it."""
        return None if self.sample is self.diagnosed else self.sample


def get(ctx: Context, caller: Caller, issue_id: int) -> IssuePage:
    """Everything on an issue's page. A merged issue's id leads to the issue that it went into."""
    require_reader(ctx, caller)
    with ctx.database.snapshot() as connection:
        issue = find_issue(connection, caller, issue_id)
        samples = _first_samples(connection, issue)
        _, report, diagnosis = samples[0] if samples else (None, None, None)
        sample = index.shown(ctx, issue.family, report, diagnosis) if report and diagnosis else None
        breakdowns = counts.breakdowns(connection, issue.id)
        best = best_reproduction(connection, issue.id)
        days = _series(connection, issue, "day", last_days(30))
        return IssuePage(
            issue=issue_view(ctx, issue, [day.reports for day in days[-TREND_DAYS:]]),
            scope=scopes.in_words(issue.scope),
            sample=sample,
            diagnosed=diagnosis,
            sample_report_id=report.id if report else None,
            grouping=[
                GroupingView(member, found.fingerprint, each.family, found.identity) for member, each, found in samples
            ],
            remedies=remedies.gather(connection, sample, [issue]),
            breakdowns={name: [Count(*row) for row in each.top] for name, each in breakdowns.items()},
            unknown={name: issue.report_count - each.known for name, each in breakdowns.items()},
            days=days,
            months=_series(connection, issue, "month", months_since(issue.first_seen.date(), 120)),
            reports=_reports(connection, issue.id, None, 20),
            similar=_similar(ctx, connection, issue, samples),
            history=_history(connection, issue),
            reproduction=best[1] if best else None,
            reproduction_report_id=best[0] if best else None,
            fixable=fixed_in.candidates(ctx, connection, issue) if caller.maintains else [],
        )


def list_reports(
    ctx: Context, caller: Caller, issue_id: int, *, cursor: str | None = None, limit: int = 20
) -> Page[ReportSummaryView]:
    """A page of an issue's reports, newest first."""
    require_reader(ctx, caller)
    with ctx.database.read() as connection:
        return _reports(connection, find_issue(connection, caller, issue_id).id, cursor, checked_limit(limit))


def list_alone(ctx: Context, caller: Caller, *, cursor: str | None = None, limit: int = 20) -> Page[ReportSummaryView]:
    """A page of the reports that are in no issue and not dismissed, private ones too, newest first."""
    require_maintainer(caller)
    with ctx.database.read() as connection:
        return _reports(connection, None, cursor, checked_limit(limit))


def similar(ctx: Context, caller: Caller, issue_id: int) -> list[Similar]:
    """The issues that may be the same bug, best first."""
    require_reader(ctx, caller)
    with ctx.database.read() as connection:
        issue = find_issue(connection, caller, issue_id)
        return _similar(ctx, connection, issue, _first_samples(connection, issue))


def _reports(connection: Connection, issue_id: int | None, cursor: str | None, limit: int) -> Page[ReportSummaryView]:
    place = parse_cursor(cursor, r"\w{1,64}")
    after = (from_microseconds(place[0]), place[1]) if place else None
    found = reports.of_issue(connection, issue_id, limit=limit + 1, after=after)
    items = [report_summary(report) for report in found[:limit]]
    return Page(items, f"{microseconds(items[-1].created_at)}.{items[-1].id}" if len(found) > limit else None)


def _first_samples(connection: Connection, issue: IssueRecord) -> list[index.MemberSample]:
    """One sample of the issue itself, and one of each issue merged into it."""
    merged = [member.id for member in issues.members(connection, issue.id) if member.id != issue.id]
    return [
        (member_id, *sample)
        for member_id in [issue.id, *merged[:20]]
        for sample in index.samples(connection, member_id, 1)
    ]


def _similar(
    ctx: Context, connection: Connection, issue: IssueRecord, samples: list[index.MemberSample]
) -> list[Similar]:
    terms = index.terms_of(samples[0][2], issue.family) if samples else []
    return find_similar(ctx, connection, terms, ["", issue.realm] if issue.private else [""], issue.id)


def _series(connection: Connection, issue: IssueRecord, dimension: str, periods: list[str]) -> list[Count]:
    numbers = counts.series(connection, [issue.id], dimension, periods)[issue.id]
    return [Count(*pair) for pair in zip(periods, numbers, strict=True)]


def _history(connection: Connection, issue: IssueRecord) -> list[Event]:
    return [
        Event(
            id=event.id,
            created_at=event.created_at,
            actor=event.actor,
            kind=event.kind,
            summary=event.summary,
            other_issue_id=event.issue_id if event.other_id == issue.id else event.other_id,
            undone=event.undone,
            undoable=event.undo is not None and not event.undone,
        )
        for event in history.of_issue(connection, issue.id, 200)
    ]
