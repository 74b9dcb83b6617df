"""Undoes an event in an issue's history."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from app.services.access import Caller, require_maintainer
from app.services.context import Context
from app.services.curation import merge
from app.services.curation.reports import store_driver
from app.services.errors import Conflict, NotFound
from app.services.issues import grouping, index
from app.services.issues.views import IssueView, issue_view
from app.store import feedback, history, issues, reports
from app.store.history import EventRecord
from app.store.types import from_microseconds


def undo(ctx: Context, caller: Caller, issue_id: int, event_id: int) -> IssueView:
    """Undo an event that the issue's history shows, and return the issue that the id then leads to."""
    require_maintainer(caller)
    with ctx.database.write() as connection:
        event, issue = history.get(connection, event_id), issues.root(connection, issue_id)
        concerned = [number for number in (event.issue_id, event.other_id) if number] if event else []
        if (
            event is None
            or issue is None
            or issue.id not in {root.id for *_, root in issues.roots(connection, concerned)}
        ):
            raise NotFound("There is no such event in this issue's history.")
        if event.undone or event.undo is None:
            raise Conflict("This was already undone." if event.undone else "This cannot be undone.")
        _UNDO_BY_KIND.get(event.kind, _restore_fields)(ctx, connection, event, event.undo)
        history.mark_undone(connection, event.id)
        history.add(connection, event.issue_id, caller.name, "undo", f"Undid: {event.summary}", other_id=event.other_id)
        return issue_view(ctx, issues.root_row(connection, issue_id))


def _require_latest(connection: Connection, event: EventRecord) -> None:
    def subject(each: EventRecord) -> tuple[object, ...]:
        return each.kind, *((each.undo or {}).get(name) for name in ("remedy", "report"))

    if any(subject(later) == subject(event) for later in history.later(connection, event)):
        raise Conflict("A later change builds on this one. Undo that first.")


def _restore_fields(ctx: Context, connection: Connection, event: EventRecord, saved: dict[str, Any]) -> None:
    _require_latest(connection, event)
    before = dict(saved["before"])
    if "fixed_in" in before:
        before.setdefault("fixed_in_name", None)  # Version 0.1.0 did not save it.
    if before.get("resolved_at"):
        before["resolved_at"] = from_microseconds(before["resolved_at"])
    issue = issues.own_row(connection, event.issue_id)
    issues.update(connection, issue, **before)
    index.describe(ctx, connection, issue)


def _restore_remedy(ctx: Context, connection: Connection, event: EventRecord, saved: dict[str, Any]) -> None:
    _require_latest(connection, event)
    feedback.change_remedy(connection, saved["remedy"], **saved["before"])
    index.describe(ctx, connection, issues.own_row(connection, event.issue_id))


def _restore_driver(ctx: Context, connection: Connection, event: EventRecord, saved: dict[str, Any]) -> None:
    _require_latest(connection, event)
    if report := reports.get(connection, saved["report"]):
        store_driver(ctx, connection, report, saved["driver"])


def _unmerge(ctx: Context, connection: Connection, event: EventRecord, saved: dict[str, Any]) -> None:
    assert event.other_id
    merge.detach(ctx, connection, issues.own_row(connection, event.other_id))


def _move_back(ctx: Context, connection: Connection, event: EventRecord, saved: dict[str, Any]) -> None:
    """Return the reports and fingerprints that are still where the event put them."""
    for scope, fingerprint, home_id in saved["keys"]:
        mapped = issues.by_key(connection, (scope, fingerprint))
        if mapped and mapped[0] == saved["home"]:
            issues.map_key(connection, (scope, fingerprint), home_id)
    moves = []
    for report_id, (home_id, pinned, *key) in saved["reports"].items():
        old = reports.get(connection, report_id)
        if old and old.home_id == saved["home"]:
            new = replace(old, pinned=pinned)
            # Its diagnosis may have changed while the pin held it.
            same = pinned or [issues.hashed(old.scope), old.fingerprint] == key
            grouping.assign(
                new, grouping.place_of(connection, home_id) if same else grouping.place_for(connection, new)
            )
            moves.append((old, new))
    grouping.relocate(ctx, connection, moves)


def _unsplit(ctx: Context, connection: Connection, event: EventRecord, saved: dict[str, Any]) -> None:
    """The new issue's URL, and whatever came to it since, goes to the old one."""
    new, original = issues.own_row(connection, saved["home"]), issues.root_row(connection, event.issue_id)
    if new.merged_into or original.id == new.id:
        raise Conflict("One of the two issues has been merged since. Undo that first.")
    _move_back(ctx, connection, event, saved)
    merge.absorb(ctx, connection, issues.own_row(connection, new.id), issues.own_row(connection, original.id))


_UNDO_BY_KIND: dict[str, Callable[[Context, Connection, EventRecord, dict[str, Any]], None]] = {
    "merge": _unmerge,
    "split": _unsplit,
    "move": _move_back,
    "driver": _restore_driver,
    "remedy": _restore_remedy,
}
