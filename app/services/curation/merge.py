"""Maintainers' decisions about what belongs together: merge, split, and moving one report."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from app.services.access import Caller, find_issue, find_report, require_maintainer
from app.services.context import Context
from app.services.errors import Conflict, Invalid
from app.services.issues import grouping, index, regressions
from app.services.issues.corrections import Place
from app.services.issues.views import IssueView, issue_view
from app.store import history, issues, redirects, reports
from app.store.records import IssueRecord, ReportRecord

NEWCOMERS = ("stay", "follow")
MAX_SPLIT = 1000
_ACROSS = "Private reports are grouped only within their own repository, and never with public ones."


@dataclass(frozen=True, slots=True)
class Merged:
    """The issue that a merge leads to."""

    issue: IssueView
    warning: str | None
    """That the merged issue's resolution no longer shows."""


def merge(ctx: Context, caller: Caller, issue_id: int, into_id: int, *, lose_fix: bool = True) -> Merged:
    """Send an issue's reports, remedies, future reports and URL to another, whose title, family and state stay.

    Without `lose_fix`, a merge that would hide the issue's resolution from its reporters is refused.
    """
    require_maintainer(caller)
    with ctx.database.write() as connection:
        source, target = (find_issue(connection, caller, number) for number in (issue_id, into_id))
        if source.id == target.id:
            raise Conflict("These are already one issue.")
        if issues.hashed(source.realm) != issues.hashed(target.realm):
            raise Conflict(_ACROSS)
        lost = _lost_fix(source, target)
        if lost and not lose_fix:
            raise Conflict(
                f"The fix would be lost: #{source.id} is {lost}, but #{target.id} is not, and reporters would get the "
                f"state of #{target.id}. To keep the fix, merge #{target.id} into this issue instead."
            )
        warning = f"#{source.id} was {lost}; its reporters are no longer told so." if lost else None
        absorb(ctx, connection, source, target)
        summary = " ".join(filter(None, [f"Merged #{source.id} into #{target.id}.", warning]))
        history.add(connection, target.id, caller.name, "merge", summary, other_id=source.id, undo={})
        return Merged(issue_view(ctx, issues.own_row(connection, target.id)), warning)


def _lost_fix(source: IssueRecord, target: IssueRecord) -> str | None:
    """The source's resolution in words, unless the target has it too."""
    fix = regressions.fix_in_words(source)
    if fix:
        return f"fixed in {fix}" if fix != regressions.fix_in_words(target) else None
    return "resolved" if source.state == "resolved" != target.state else None


def split(
    ctx: Context, caller: Caller, issue_id: int, report_ids: Collection[str], *, newcomers: str = "stay"
) -> IssueView:
    """Pin some reports in a new issue. Future reports with their fingerprints "stay" in the old one or "follow"."""
    require_maintainer(caller)
    if newcomers not in NEWCOMERS:
        raise Invalid(f"Newcomers must {' or '.join(NEWCOMERS)}.", "newcomers")
    if not 0 < len(report_ids) <= MAX_SPLIT:
        raise Invalid(f"Choose from 1 to {MAX_SPLIT:,} reports to split off.", "reports")
    with ctx.database.write() as connection:
        issue = find_issue(connection, caller, issue_id)
        chosen = [reports.get(connection, report_id) for report_id in dict.fromkeys(report_ids)]
        inside = [report for report in chosen if report and report.issue_id == issue.id]
        if len(inside) < len(chosen):
            raise Invalid("A chosen report is not in this issue. It may have just been moved or deleted.", "reports")
        if len(inside) == issue.report_count:
            raise Invalid("Leave at least one report in this issue.", "reports")
        return issue_view(ctx, _split(ctx, connection, caller, issue, inside, newcomers == "follow"))


def mark_duplicate(ctx: Context, caller: Caller, report_id: str, of_report_id: str) -> IssueView:
    """Pin one report in another report's issue, which is made if there is none."""
    require_maintainer(caller)
    with ctx.database.write() as connection:
        report, other = (find_report(connection, number) for number in (report_id, of_report_id))
        if report.id == other.id:
            raise Invalid("A report cannot be a duplicate of itself.")
        if (report.private or other.private) and report.scope != other.scope:
            raise Conflict(_ACROSS)
        place = grouping.place_of(connection, other.home_id)
        moved = [report]
        if place is None:
            issue = issues.create(connection, other.scope, other.private, other.created_at)
            place, moved = Place(issue.id, issue), [other, report]
        if not (report.pinned and report.issue_id == place.issue.id):
            undo = {"home": place.home_id, "reports": pin(ctx, connection, moved, place), "keys": []}
            left = report.issue_id if report.issue_id != place.issue.id else None
            summary = (
                f"Moved a report from #{left} to #{place.issue.id}." if left else "Marked a report as a duplicate."
            )
            history.add(connection, place.issue.id, caller.name, "move", summary, other_id=left, undo=undo)
        return issue_view(ctx, issues.own_row(connection, place.issue.id))


def mark_not_duplicate(ctx: Context, caller: Caller, report_id: str) -> IssueView | None:
    """Split one report off, unless it is alone already. Returns its issue."""
    require_maintainer(caller)
    with ctx.database.write() as connection:
        report = find_report(connection, report_id)
        issue = issues.own_row(connection, report.issue_id) if report.issue_id else None
        if issue and issue.report_count > 1:
            issue = _split(ctx, connection, caller, issue, [report], follow=False)
        return issue_view(ctx, issue) if issue else None


def absorb(ctx: Context, connection: Connection, source: IssueRecord, target: IssueRecord) -> None:
    """Redirect one unmerged issue to another of its realm."""
    redirects.merge(connection, source, target)
    index.refill_samples(ctx, connection, target.id)


def detach(ctx: Context, connection: Connection, source: IssueRecord) -> None:
    """Take a merged issue out again."""
    members = issues.members(connection, source.root_id)
    redirects.unmerge(connection, source)
    for member in members:
        issues.drop_stray_samples(connection, member.id)
        index.refill_samples(ctx, connection, member.id)


def _split(
    ctx: Context, connection: Connection, caller: Caller, issue: IssueRecord, chosen: list[ReportRecord], follow: bool
) -> IssueRecord:
    chosen = sorted(chosen, key=lambda report: report.created_at)
    new = issues.create(connection, chosen[0].scope, issue.private, chosen[0].created_at)
    keys = []
    for key in dict.fromkeys(report.key for report in chosen if follow and report.fingerprint):
        mapped = issues.by_key(connection, key)
        # A report that was pinned here may have a fingerprint that belongs to a third issue.
        if mapped and mapped[1].id == issue.id:
            keys.append([issues.hashed(key[0]), key[1], mapped[0]])
            issues.map_key(connection, key, new.id)
    undo = {"home": new.id, "reports": pin(ctx, connection, chosen, Place(new.id, new)), "keys": keys}
    receiver = new if follow else issue
    number = "1 report" if len(chosen) == 1 else f"{len(chosen)} reports"
    summary = f"Split {number} from #{issue.id} into #{new.id}. New reports like them go to #{receiver.id}."
    history.add(connection, issue.id, caller.name, "split", summary, other_id=new.id, undo=undo)
    return issues.own_row(connection, new.id)


def pin(ctx: Context, connection: Connection, chosen: list[ReportRecord], place: Place) -> dict[str, object]:
    """Move reports and pin them. Returns where each was, for an undo."""
    moves = [(old, replace(old, home_id=place.home_id, issue_id=place.issue.id, pinned=True)) for old in chosen]
    grouping.relocate(ctx, connection, moves)
    return {old.id: [old.home_id, old.pinned, issues.hashed(old.scope), old.fingerprint] for old in chosen}
