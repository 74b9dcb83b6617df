"""The review queue: diagnoses that readers call wrong, and failures that no family knows."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from app.services.access import Caller, find_report, require_maintainer
from app.services.context import Context
from app.services.errors import Invalid, NotFound
from app.services.issues import corrections
from app.services.issues.search import UNRECOGNIZED, IssueQuery, list_issues
from app.services.issues.views import IssueView, issue_view
from app.services.reports.views import ReportSummaryView, report_summary
from app.store import disputes, feedback, issues
from app.store.disputes import DisputeRecord
from app.store.records import ReportRecord
from app.store.types import from_microseconds, microseconds, now

MAX_DISMISSED = 1000
_READ = 5000
_SHOWN = 50
_DISPUTES_SHOWN = 20
_DISMISSALS_SHOWN = 10
_LATEST_TIME = 2**53


@dataclass(frozen=True, slots=True)
class DisputeView:
    """A reader's "wrong diagnosis"."""

    id: str
    """Changes when the reader adds to the note, so that a dismissal never takes words that nobody has seen."""
    report: ReportSummaryView
    created_at: datetime
    note: str | None


@dataclass(frozen=True, slots=True)
class DisputedView:
    """An issue, or a report that has none, that readers say is wrongly diagnosed."""

    issue: IssueView | None
    count: int
    """How many readers say so."""
    latest: list[DisputeView]
    more: int
    """How many further disputes there are."""


@dataclass(frozen=True, slots=True)
class DismissalView:
    """What was taken off the queue in one step."""

    id: int
    created_at: datetime
    disputes: list[DisputeView]
    reports: list[ReportSummaryView]


@dataclass(frozen=True, slots=True)
class ReviewView:
    """What needs a maintainer's attention, most frequent first, and the latest dismissals."""

    disputed: list[DisputedView]
    unrecognized: list[IssueView]
    dismissed: list[DismissalView]


@dataclass(frozen=True, slots=True)
class Dismissed:
    """A dismissal's id, and how many disputes and reports it took."""

    id: int
    count: int


def queue(ctx: Context, caller: Caller) -> ReviewView:
    """What needs a maintainer's attention."""
    require_maintainer(caller)
    unrecognized = list_issues(ctx, caller, IssueQuery(family=UNRECOGNIZED, state="open", limit=_SHOWN)).items
    with ctx.database.snapshot() as connection:
        return ReviewView(_disputed(ctx, connection), unrecognized, _dismissals(connection))


def dismiss(
    ctx: Context, caller: Caller, *, dispute_ids: Collection[str] = (), report_ids: Collection[str] = ()
) -> Dismissed:
    """Take these disputes, and these reports that have no issue, off the queue. Those that are gone are skipped."""
    require_maintainer(caller)
    if not 0 < len(dispute_ids) + len(report_ids) <= MAX_DISMISSED:
        raise Invalid(f"Choose from 1 to {MAX_DISMISSED:,} disputes or reports to dismiss.")
    named = [_parse_dispute_id(each) for each in dispute_ids]
    with ctx.database.write() as connection:
        time = now()
        count = sum(disputes.dismiss_one(connection, *each, time) for each in named)
        return Dismissed(microseconds(time), count + disputes.dismiss_reports(connection, report_ids, time))


def dismiss_all(ctx: Context, caller: Caller, report_id: str) -> None:
    """Take off the queue the disputes of a report and of all others in its issue."""
    require_maintainer(caller)
    with ctx.database.write() as connection:
        disputes.dismiss_all(connection, find_report(connection, report_id), now())


def restore(ctx: Context, caller: Caller, dismissal_id: int) -> None:
    """Undo a dismissal."""
    require_maintainer(caller)
    with ctx.database.write() as connection:
        if not (0 < dismissal_id < _LATEST_TIME and disputes.restore(connection, from_microseconds(dismissal_id))):
            raise NotFound("There is no such dismissal. It may have been undone already.")


def _disputed(ctx: Context, connection: Connection) -> list[DisputedView]:
    found = disputes.latest(connection, _READ)
    reports = {report.id: report for _, report in found}
    issue_ids = {report.issue_id for report in reports.values() if report.issue_id}
    roots = {number: issue for number, _, issue in issues.roots(connection, issue_ids)}
    answers = {
        report.id: corrections.answer_key(connection, report, roots.get(report.issue_id or 0))
        for report in reports.values()
    }
    groups: dict[feedback.Subject, list[tuple[DisputeRecord, ReportRecord]]] = defaultdict(list)
    for dispute, report in found:
        if dispute.answer == answers[report.id]:
            groups[report.issue_id or report.id].append((dispute, report))
    entries = []
    for subject, group in groups.items():
        issue = roots[subject] if isinstance(subject, int) else None
        if not (issue and issue.state == "ignored"):
            readers, shown = {dispute.voter for dispute, _ in group}, group[:_DISPUTES_SHOWN]
            view = issue_view(ctx, issue) if issue else None
            entries.append(DisputedView(view, len(readers), [_view(*each) for each in shown], len(group) - len(shown)))
    return sorted(entries, key=lambda entry: -entry.count)[:_SHOWN]


def _dismissals(connection: Connection) -> list[DismissalView]:
    by_time: dict[datetime, DismissalView] = {}

    def dismissal(time: datetime | None) -> DismissalView:
        assert time
        return by_time.setdefault(time, DismissalView(microseconds(time), time, [], []))

    for dispute, report in disputes.latest(connection, _DISMISSALS_SHOWN * _DISPUTES_SHOWN, dismissed=True):
        dismissal(dispute.dismissed_at).disputes.append(_view(dispute, report))
    for report in disputes.dismissed_reports(connection, _DISMISSALS_SHOWN * _DISPUTES_SHOWN):
        dismissal(report.dismissed_at).reports.append(report_summary(report))
    return sorted(by_time.values(), key=lambda each: -each.id)[:_DISMISSALS_SHOWN]


def _view(dispute: DisputeRecord, report: ReportRecord) -> DisputeView:
    name = f"{report.id}.{microseconds(dispute.created_at)}"
    return DisputeView(name, report_summary(report), dispute.created_at, dispute.note)


def _parse_dispute_id(name: str) -> tuple[str, datetime]:
    match = re.fullmatch(r"(\w+)\.(\d{1,16})", name, re.ASCII)
    if match is None:
        raise Invalid("That is not the id of a dispute in the review queue.", "disputes")
    return match[1], from_microseconds(int(match[2]))
