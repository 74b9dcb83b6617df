"""Issues, for every entry point: the list, one issue's page, its reports and its similar issues."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, TypeVar, get_args

from sqlalchemy import Connection

from app.classifiers.model import Diagnosis, Stage
from app.services.access import Caller, find_issue, require_maintainer, require_reader
from app.services.context import Context
from app.services.errors import Invalid
from app.services.issues import index, remedies, scopes
from app.services.issues.remedies import RemedyView
from app.services.issues.similar import Similar, find_similar
from app.services.issues.views import TREND_DAYS, IssueView, issue_view, last_days, months_since, with_trends
from app.services.reports.views import ReportSummaryView, report_summary
from app.services.reproductions.views import ReproductionView, best_reproduction
from app.store import counts, history, issues, listing, reports
from app.store.records import IssueRecord
from app.store.types import from_microseconds, microseconds

SORTS = {"count": "report_count", "recent": "last_seen", "new": "first_seen"}
STATES: dict[str, list[str | None]] = {
    "open": ["open", "regressed"],
    "regressed": ["regressed"],
    "resolved": ["resolved"],
    "ignored": ["ignored"],
    "all": ["open", "regressed", "resolved", "ignored"],
}
STAGES: tuple[str, ...] = get_args(Stage)
UNRECOGNIZED = "unrecognized"
"""As a family to filter by: issues of no known family."""
MAX_PAGE = 100
T = TypeVar("T")
_MAX_QUERY = 2000
_BAD_CURSOR = "This cursor is not one that a list gave out. Start again from the first page."


@dataclass(frozen=True, slots=True)
class Page(Generic[T]):
    """Part of a list. `next` is the cursor of the following page, or None on the last."""

    items: list[T]
    next: str | None = None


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
    """The diagnosis of an early report. None once all its reports are gone."""
    sample_report_id: str | None
    grouping: list[GroupingView]
    """Its own first, then those of issues merged into it."""
    remedies: list[RemedyView]
    breakdowns: dict[str, list[Count]]
    """The commonest values of driver, driver_version, device, version, os and project."""
    days: list[Count]
    months: list[Count]
    reports: Page[ReportSummaryView]
    similar: list[Similar]
    history: list[Event]
    reproduction: ReproductionView | None
    reproduction_report_id: str | None


@dataclass(frozen=True, slots=True)
class IssueQuery:
    """Which issues to list. A blank value does not filter."""

    q: str | None = None
    family: str | None = None
    stage: str | None = None
    driver: str | None = None
    project: str | None = None
    state: str | None = None
    """One of `STATES`. Unset: all but the ignored."""
    sort: str | None = None
    """One of `SORTS`. Unset: by count."""
    cursor: str | None = None
    limit: int = 25


def list_issues(ctx: Context, caller: Caller, query: IssueQuery) -> Page[IssueView]:
    """A page of issues. Maintainers get the private ones too."""
    require_reader(ctx, caller)
    selection, limit = _selection(query), _limit(query.limit)
    cursor = _cursor(query.cursor, r"\d{1,18}")
    after = (cursor[0], int(cursor[1])) if cursor else None

    def position(issue: IssueRecord) -> tuple[int, int]:
        value = getattr(issue, selection.order)
        return value if isinstance(value, int) else microseconds(value), issue.id

    with ctx.database.read() as connection:
        found = listing.page(connection, selection, private=False, after=after, limit=limit + 1)
        if caller.maintains:
            found += listing.page(connection, selection, private=True, after=after, limit=limit + 1)
            found.sort(key=position, reverse=True)
        items = with_trends(ctx, connection, found[:limit])
    return Page(items, "{}.{}".format(*position(found[limit - 1])) if len(found) > limit else None)


def get(ctx: Context, caller: Caller, issue_id: int) -> IssuePage:
    """Everything on an issue's page. A merged issue's id leads to the issue that it went into."""
    require_reader(ctx, caller)
    with ctx.database.snapshot() as connection:
        issue = find_issue(connection, caller, issue_id)
        samples = _first_samples(connection, issue)
        _, report, diagnosis = samples[0] if samples else (None, None, None)
        best = best_reproduction(connection, issue.id)
        days = _series(connection, issue, "day", last_days(30))
        return IssuePage(
            issue=issue_view(ctx, issue, [day.reports for day in days[-TREND_DAYS:]]),
            scope=scopes.in_words(issue.scope),
            sample=diagnosis,
            sample_report_id=report.id if report else None,
            grouping=[
                GroupingView(member, found.fingerprint, each.family, found.identity) for member, each, found in samples
            ],
            remedies=remedies.gather(ctx, connection, diagnosis, [issue]),
            breakdowns={
                name: [Count(*row) for row in top] for name, top in counts.breakdowns(connection, issue.id).items()
            },
            days=days,
            months=_series(connection, issue, "month", months_since(issue.first_seen.date(), 120)),
            reports=_reports(connection, issue.id, None, 20),
            similar=_similar(ctx, connection, issue, samples),
            history=_history(connection, issue),
            reproduction=best[1] if best else None,
            reproduction_report_id=best[0] if best else None,
        )


def list_reports(
    ctx: Context, caller: Caller, issue_id: int, *, cursor: str | None = None, limit: int = 20
) -> Page[ReportSummaryView]:
    """A page of an issue's reports, newest first."""
    require_reader(ctx, caller)
    with ctx.database.read() as connection:
        return _reports(connection, find_issue(connection, caller, issue_id).id, cursor, _limit(limit))


def list_alone(ctx: Context, caller: Caller, *, cursor: str | None = None, limit: int = 20) -> Page[ReportSummaryView]:
    """A page of the reports that are in no issue, private ones too, newest first."""
    require_maintainer(caller)
    with ctx.database.read() as connection:
        return _reports(connection, None, cursor, _limit(limit))


def similar(ctx: Context, caller: Caller, issue_id: int) -> list[Similar]:
    """The issues that may be the same bug, best first."""
    require_reader(ctx, caller)
    with ctx.database.read() as connection:
        issue = find_issue(connection, caller, issue_id)
        return _similar(ctx, connection, issue, _first_samples(connection, issue))


def _selection(query: IssueQuery) -> listing.Selection:
    given = {
        name: (getattr(query, name) or "").strip().lower()
        for name in ("family", "stage", "driver", "project", "state", "sort")
    }
    for name, allowed in (("sort", SORTS), ("state", STATES), ("stage", STAGES)):
        if given[name] and given[name] not in allowed:
            raise Invalid(f"The {name} must be one of: {', '.join(allowed)}.", name)
    if len(query.q or "") > _MAX_QUERY:
        raise Invalid(f"A search may have at most {_MAX_QUERY:,} characters. To match a whole log, submit it.", "q")
    among = {"state": STATES.get(given["state"], ["open", "regressed", "resolved"])}
    among |= {
        name: [None if given[name] == UNRECOGNIZED else given[name]] for name in ("family", "stage") if given[name]
    }
    counted = {name: given[name] for name in ("driver", "project") if given[name]}
    return listing.Selection(SORTS[given["sort"] or "count"], (query.q or "").strip(), among, counted)


def _limit(limit: int) -> int:
    if not 1 <= limit <= MAX_PAGE:
        raise Invalid(f"The limit must be from 1 to {MAX_PAGE}.", "limit")
    return limit


def _cursor(cursor: str | None, id_pattern: str) -> tuple[int, str] | None:
    """The sort value and the id of the last item on the page before."""
    if not cursor:
        return None
    match = re.fullmatch(rf"(-?\d{{1,16}})\.({id_pattern})", cursor, re.ASCII)
    if match is None:
        raise Invalid(_BAD_CURSOR, "cursor")
    return int(match[1]), match[2]


def _reports(connection: Connection, issue_id: int | None, cursor: str | None, limit: int) -> Page[ReportSummaryView]:
    place = _cursor(cursor, r"\w{1,64}")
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
