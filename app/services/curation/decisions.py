"""Maintainers' decisions about one issue. Each goes into its history, from where it can be undone."""

from typing import Any

from sqlalchemy import Connection

from app.services.access import Caller, find_issue, require_maintainer
from app.services.context import Context
from app.services.errors import Invalid
from app.services.issues import index, regressions
from app.services.issues.fixed_in import candidates, choose
from app.services.issues.views import IssueView, issue_view
from app.services.reports import inputs
from app.store import history, issues
from app.store.records import IssueRecord
from app.store.types import microseconds, now

_NO_RESOLUTION = {"note": None, "fixed_in": None, "fixed_in_part": None, "fixed_in_name": None, "resolved_at": None}


def retitle(ctx: Context, caller: Caller, issue_id: int, title: str) -> IssueView:
    """Name an issue. A blank title goes back to the one read from its reports."""
    require_maintainer(caller)
    checked = inputs.line(title, "title", inputs.MAX_TITLE)
    if checked is None:
        return _decide(ctx, caller, issue_id, "title", "Went back to the automatic title.", {"title_by_hand": False})
    changes = {"title_by_hand": True, "title": checked, "trusted_title": checked}
    return _decide(ctx, caller, issue_id, "title", f"Retitled to “{checked}”.", changes)


def set_family(ctx: Context, caller: Caller, issue_id: int, family: str | None) -> IssueView:
    """Correct the family of an issue and of its reports. None goes back to the diagnosed one."""
    require_maintainer(caller)
    family = checked_family(ctx, family)
    if not family:
        return _decide(ctx, caller, issue_id, "family", "Went back to the diagnosed family.", {"family_by_hand": False})
    changes = {"family_by_hand": True, "family": family}
    return _decide(ctx, caller, issue_id, "family", f"Set the family to `{family}`.", changes)


def resolve(
    ctx: Context,
    caller: Caller,
    issue_id: int,
    *,
    note: str | None = None,
    fixed_in: str | None = None,
    fixed_in_part: str | None = None,
    fixed_in_name: str | None = None,
) -> IssueView:
    """Resolve an issue. `fixed_in` is a version of an application or of a driver; see `fixed_in.choose` for which."""
    require_maintainer(caller)
    fixed_in = inputs.line(fixed_in, "fixed_in", 100)
    if fixed_in and regressions.parse(fixed_in) is None:
        raise Invalid(
            "“Fixed in” needs a version number, such as 4.2.1. Put a pull request, a commit or a link in the note.",
            "fixed_in",
        )
    changes = {"state": "resolved", "note": inputs.prose(note, "note"), "fixed_in": fixed_in, "resolved_at": now()}
    with ctx.database.write() as connection:
        issue = find_issue(connection, caller, issue_id)
        changes, summary = _NO_RESOLUTION | changes, "Resolved."
        if fixed_in:
            fixed = choose(candidates(ctx, connection, issue), fixed_in, fixed_in_part or None, fixed_in_name)
            changes |= {"fixed_in_part": fixed.part, "fixed_in_name": fixed.name}
            summary = f"Resolved, fixed in {regressions.version_in_words(fixed_in, fixed.label)}."
        return _apply(ctx, connection, caller, issue, "state", summary, changes)


def ignore(ctx: Context, caller: Caller, issue_id: int, *, note: str | None = None) -> IssueView:
    """Keep an issue out of the default list and the review queue, however many reports come."""
    require_maintainer(caller)
    changes = _NO_RESOLUTION | {"state": "ignored", "note": inputs.prose(note, "note")}
    return _decide(ctx, caller, issue_id, "state", "Ignored.", changes)


def reopen(ctx: Context, caller: Caller, issue_id: int) -> IssueView:
    """Make an issue open again."""
    require_maintainer(caller)
    return _decide(ctx, caller, issue_id, "state", "Reopened.", _NO_RESOLUTION | {"state": "open"})


def link_upstream(ctx: Context, caller: Caller, issue_id: int, url: str | None) -> IssueView:
    """Link the bug in the driver's or the application's own tracker. A blank URL removes the link."""
    require_maintainer(caller)
    url = inputs.url(url, "upstream_url")
    summary = f"Linked the upstream bug {url}" if url else "Removed the link to the upstream bug."
    return _decide(ctx, caller, issue_id, "upstream", summary, {"upstream_url": url})


def checked_family(ctx: Context, family: str | None) -> str | None:
    """A family's id as it was typed, or None for a blank."""
    family = (family or "").strip().lower()
    if family and family not in ctx.catalog.families:
        raise Invalid("There is no such family.", "family")
    return family or None


def _decide(ctx: Context, caller: Caller, issue_id: int, kind: str, summary: str, changes: dict[str, Any]) -> IssueView:
    with ctx.database.write() as connection:
        return _apply(ctx, connection, caller, find_issue(connection, caller, issue_id), kind, summary, changes)


def _apply(
    ctx: Context,
    connection: Connection,
    caller: Caller,
    issue: IssueRecord,
    kind: str,
    summary: str,
    changes: dict[str, Any],
) -> IssueView:
    """Make a change and record it, unless it changes nothing."""
    before = {name: getattr(issue, name) for name in changes}
    if before != changes:
        history.add(connection, issue.id, caller.name, kind, summary, undo={"before": _to_keep(issue, kind, before)})
        issues.update(connection, issue, **changes)
    index.describe(ctx, connection, issue)
    return issue_view(ctx, issue)


def _to_keep(issue: IssueRecord, kind: str, before: dict[str, Any]) -> dict[str, Any]:
    """What an undo has to restore. An automatic title is a report's text, which must not outlive the report."""
    if kind == "title":
        own = {"title": issue.title, "trusted_title": issue.title} if issue.title_by_hand else {}
        return {"title_by_hand": issue.title_by_hand, **own}
    if kind == "family":
        return {"family_by_hand": issue.family_by_hand, "family": issue.family}
    if before.get("resolved_at"):
        return before | {"resolved_at": microseconds(before["resolved_at"])}
    return before
