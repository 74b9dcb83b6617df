"""The review queue: diagnoses that readers call wrong, and failures that no family knows."""

from collections import defaultdict

from app.classifiers import redact
from app.services import lookup
from app.services.access import Caller, pseudonym, require_maintainer, require_reader
from app.services.context import Context
from app.services.issues.queries import UNRECOGNIZED, IssueQuery, list_issues
from app.services.reports import inputs
from app.services.summaries import issue_summary, report_summary
from app.services.views import Dispute, Disputed, ReviewQueue
from app.store import feedback, issues

_READ = 5000
_SHOWN = 50


def dispute(ctx: Context, caller: Caller, report_id: str, note: str | None = None) -> None:
    """Say that a report's diagnosis is wrong. It counts once a reader, and only maintainers see the note."""
    require_reader(ctx, caller)
    note, voter = inputs.prose(note, "note"), pseudonym(ctx, caller)
    note = redact(note) if note else None
    with ctx.database.write() as connection:
        feedback.add_dispute(connection, lookup.report(connection, report_id).id, voter, note)


def queue(ctx: Context, caller: Caller) -> ReviewQueue:
    """What needs a maintainer's eye, most frequent first."""
    require_maintainer(caller)
    groups: dict[feedback.Subject, list[Dispute]] = defaultdict(list)
    disputed = []
    with ctx.database.snapshot() as connection:
        for report, time, note in feedback.latest_disputes(connection, _READ):
            groups[report.issue_id or report.id].append(Dispute(report_summary(report), time, note))
        for subject, found in sorted(groups.items(), key=lambda group: -len(group[1])):
            issue = issues.get(connection, subject) if isinstance(subject, int) else None
            if not (issue and issue.state == "ignored"):
                disputed.append(Disputed(issue_summary(ctx, issue) if issue else None, len(found), found[:5]))
            if len(disputed) == _SHOWN:
                break
    return ReviewQueue(
        disputed, list_issues(ctx, caller, IssueQuery(family=UNRECOGNIZED, state="open", limit=_SHOWN)).items
    )


def dismiss(ctx: Context, caller: Caller, report_id: str) -> None:
    """Take off the queue the disputes of a report and of all others in its issue."""
    require_maintainer(caller)
    with ctx.database.write() as connection:
        report = lookup.report(connection, report_id)
        feedback.drop_disputes(connection, report.issue_id or report.id)
