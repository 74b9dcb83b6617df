"""The review queue: diagnoses that readers call wrong, and failures that no family knows."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from app.classifiers import redact
from app.services.access import Caller, find_report, pseudonym, require_maintainer, require_reader
from app.services.context import Context
from app.services.issues.queries import UNRECOGNIZED, IssueQuery, list_issues
from app.services.issues.views import IssueView, issue_view
from app.services.reports import inputs
from app.services.reports.views import ReportSummaryView, report_summary
from app.store import feedback, issues

_READ = 5000
_SHOWN = 50


@dataclass(frozen=True, slots=True)
class DisputeView:
    """A reader's "wrong diagnosis"."""

    report: ReportSummaryView
    created_at: datetime
    note: str | None


@dataclass(frozen=True, slots=True)
class DisputedView:
    """An issue, or a report that has none, that readers say is wrongly diagnosed."""

    issue: IssueView | None
    count: int
    latest: list[DisputeView]


@dataclass(frozen=True, slots=True)
class ReviewView:
    """What needs a maintainer's eye, most frequent first."""

    disputed: list[DisputedView]
    unrecognized: list[IssueView]


def dispute(ctx: Context, caller: Caller, report_id: str, note: str | None = None) -> None:
    """Say that a report's diagnosis is wrong. It counts once a reader, and only maintainers see the note."""
    require_reader(ctx, caller)
    note, voter = inputs.prose(note, "note"), pseudonym(ctx, caller)
    note = redact(note) if note else None
    with ctx.database.write() as connection:
        feedback.add_dispute(connection, find_report(connection, report_id).id, voter, note)


def queue(ctx: Context, caller: Caller) -> ReviewView:
    """What needs a maintainer's eye, most frequent first."""
    require_maintainer(caller)
    groups: dict[feedback.Subject, list[DisputeView]] = defaultdict(list)
    disputed = []
    with ctx.database.snapshot() as connection:
        for report, time, note in feedback.latest_disputes(connection, _READ):
            groups[report.issue_id or report.id].append(DisputeView(report_summary(report), time, note))
        for subject, found in sorted(groups.items(), key=lambda group: -len(group[1])):
            issue = issues.get(connection, subject) if isinstance(subject, int) else None
            if not (issue and issue.state == "ignored"):
                disputed.append(DisputedView(issue_view(ctx, issue) if issue else None, len(found), found[:5]))
            if len(disputed) == _SHOWN:
                break
    return ReviewView(
        disputed, list_issues(ctx, caller, IssueQuery(family=UNRECOGNIZED, state="open", limit=_SHOWN)).items
    )


def dismiss(ctx: Context, caller: Caller, report_id: str) -> None:
    """Take off the queue the disputes of a report and of all others in its issue."""
    require_maintainer(caller)
    with ctx.database.write() as connection:
        report = find_report(connection, report_id)
        feedback.drop_disputes(connection, report.issue_id or report.id)
