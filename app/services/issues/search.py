"""The list of issues: search, filters and sorts."""

from dataclasses import dataclass, replace
from typing import get_args

from app.classifiers import STATUSES, Family, Status, diagnose
from app.classifiers.model import Diagnosis, Stage
from app.services.access import Caller, require_reader
from app.services.context import Context
from app.services.errors import Invalid
from app.services.issues.corrections import deciding
from app.services.issues.pages import Page, checked_limit, parse_cursor
from app.services.issues.projects import project_id
from app.services.issues.views import IssueView, with_trends
from app.store import listing, search
from app.store.types import microseconds, storable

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
_MAX_QUERY = 2000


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


@dataclass(frozen=True, slots=True)
class References:
    """The reference pages that a search names."""

    statuses: list[Status]
    families: list[Family]


def list_issues(ctx: Context, caller: Caller, query: IssueQuery) -> Page[IssueView]:
    """A page of issues. Maintainers get the private ones too."""
    require_reader(ctx, caller)
    selection, limit = _selection(ctx, query), checked_limit(query.limit)
    cursor = parse_cursor(query.cursor, r"\d{1,18}")
    after = (cursor[0], int(cursor[1])) if cursor else None

    def position(row: listing.Listed) -> tuple[int, int]:
        by_count = selection.order == "report_count"
        return row.reports if by_count else microseconds(getattr(row.issue, selection.order)), row.issue.id

    with ctx.database.read() as connection:
        found = listing.page(connection, selection, private=False, after=after, limit=limit + 1)
        if caller.maintains:
            found += listing.page(connection, selection, private=True, after=after, limit=limit + 1)
            found.sort(key=position, reverse=True)
        items = with_trends(ctx, connection, [row.issue for row in found[:limit]])
    if selection.project:
        items = [replace(item, project_report_count=row.reports) for item, row in zip(items, found, strict=False)]
    return Page(items, "{}.{}".format(*position(found[limit - 1])) if len(found) > limit else None)


def list_projects(ctx: Context, caller: Caller) -> list[str]:
    """Names to suggest in the project filter: those of the most reported issues that the caller may see."""
    require_reader(ctx, caller)
    with ctx.database.read() as connection:
        names = listing.projects(connection, private=False)
        names += listing.projects(connection, private=True) if caller.maintains else []
    return sorted(set(names))


def references(ctx: Context, caller: Caller, query: str) -> References:
    """The statuses and families that a search is the code, name or title of, or that it shows as a line of a log."""
    require_reader(ctx, caller)
    query = query.strip()[:_MAX_QUERY]
    asked, diagnosis = search.words([query]), _diagnosis(ctx, query)
    statuses = [
        status
        for status in STATUSES.values()
        if query == str(status.code)
        or status.code == diagnosis.environment.status
        or asked in (search.words([status.name]), search.words([status.name.removeprefix("CL_")]))
    ]
    shown = [finding.family for finding in diagnosis.findings[:1] if finding.confidence == "high"]
    families = [
        family
        for family in ctx.catalog.families.values()
        if family.id in shown or asked in (search.words([family.id]), search.words([family.title]))
    ]
    return References(statuses, families)


def _selection(ctx: Context, query: IssueQuery) -> listing.Selection:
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
    words = (query.q or "").strip()
    diagnosis = _diagnosis(ctx, words)
    return listing.Selection(
        order=SORTS[given["sort"] or "count"],
        words=words,
        line=next((evidence.text for evidence in deciding(diagnosis)), None),
        fingerprint=diagnosis.fingerprint,
        among=among,
        counted={"driver": given["driver"]} if given["driver"] else {},
        project=project_id(given["project"]) or None,
    )


def _diagnosis(ctx: Context, words: str) -> Diagnosis:
    """A search may be a line of a log."""
    return diagnose(storable(words), catalog=ctx.catalog) if words else Diagnosis("no-failure")
