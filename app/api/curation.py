"""Maintainers' decisions. Each one goes into its issue's history, from where it can be undone."""

from fastapi import Request

from app.api import inputs
from app.api.issues import Cursor, Limit
from app.api.outputs import Advice, IssueSummary, Listing, MergedIssue, ReportSummary, ReviewQueue
from app.api.routing import api_router, shown
from app.http.dependencies import Ctx, Who
from app.services.curation import decisions, merge, reports, review, undo
from app.services.issues import queries, remedies

router = api_router("curation")


@router.put("/issues/{issue_id}/title")
def retitle_issue(request: Request, ctx: Ctx, caller: Who, issue_id: int, body: inputs.Title) -> IssueSummary:
    """Name an issue."""
    return shown(IssueSummary, decisions.retitle(ctx, caller, issue_id, body.title), request)


@router.put("/issues/{issue_id}/family")
def set_family(request: Request, ctx: Ctx, caller: Who, issue_id: int, body: inputs.FamilyChoice) -> IssueSummary:
    """Correct an issue's family. Its reports then get that family's answer."""
    return shown(IssueSummary, decisions.set_family(ctx, caller, issue_id, body.family), request)


@router.put("/issues/{issue_id}/upstream")
def link_upstream(request: Request, ctx: Ctx, caller: Who, issue_id: int, body: inputs.Upstream) -> IssueSummary:
    """Link the bug in the driver's or the application's own tracker."""
    return shown(IssueSummary, decisions.link_upstream(ctx, caller, issue_id, body.url), request)


@router.post("/issues/{issue_id}/resolve")
def resolve_issue(
    request: Request, ctx: Ctx, caller: Who, issue_id: int, body: inputs.Resolution | None = None
) -> IssueSummary:
    """Mark an issue resolved, with a note and the version that has the fix."""
    resolution = (body or inputs.Resolution()).model_dump()
    return shown(IssueSummary, decisions.resolve(ctx, caller, issue_id, **resolution), request)


@router.post("/issues/{issue_id}/ignore")
def ignore_issue(
    request: Request, ctx: Ctx, caller: Who, issue_id: int, body: inputs.Note | None = None
) -> IssueSummary:
    """Keep an issue out of the default list and the review queue."""
    return shown(IssueSummary, decisions.ignore(ctx, caller, issue_id, note=body.note if body else None), request)


@router.post("/issues/{issue_id}/reopen")
def reopen_issue(request: Request, ctx: Ctx, caller: Who, issue_id: int) -> IssueSummary:
    """Make an issue open again."""
    return shown(IssueSummary, decisions.reopen(ctx, caller, issue_id), request)


@router.post("/issues/{issue_id}/merge")
def merge_issue(request: Request, ctx: Ctx, caller: Who, issue_id: int, body: inputs.Merge) -> MergedIssue:
    """Send an issue's reports, remedies, future reports and address to another, which is returned."""
    return shown(MergedIssue, merge.merge(ctx, caller, issue_id, body.into), request)


@router.post("/issues/{issue_id}/split", status_code=201)
def split_issue(request: Request, ctx: Ctx, caller: Who, issue_id: int, body: inputs.Split) -> IssueSummary:
    """Pin some of an issue's reports in a new issue, which is returned."""
    return shown(IssueSummary, merge.split(ctx, caller, issue_id, body.reports, newcomers=body.newcomers), request)


@router.post("/issues/{issue_id}/history/{event_id}/undo")
def undo_decision(request: Request, ctx: Ctx, caller: Who, issue_id: int, event_id: int) -> IssueSummary:
    """Undo an event of the issue's `history` that is `undoable`."""
    return shown(IssueSummary, undo.undo(ctx, caller, issue_id, event_id), request)


@router.post("/reports/{report_id}/duplicate")
def mark_duplicate(request: Request, ctx: Ctx, caller: Who, report_id: str, body: inputs.Duplicate) -> IssueSummary:
    """Pin one report in another report's issue, which is returned."""
    return shown(IssueSummary, merge.mark_duplicate(ctx, caller, report_id, body.of), request)


@router.put("/reports/{report_id}/family")
def give_family(request: Request, ctx: Ctx, caller: Who, report_id: str, body: inputs.FamilyChoice) -> IssueSummary:
    """Pin a report that has no issue in a new issue of a family, which is returned."""
    return shown(IssueSummary, reports.give_family(ctx, caller, report_id, body.family), request)


@router.put("/reports/{report_id}/driver", status_code=204)
def set_driver(ctx: Ctx, caller: Who, report_id: str, body: inputs.DriverChoice) -> None:
    """Correct the driver that was read from a report."""
    reports.set_driver(ctx, caller, report_id, body.driver)


@router.post("/issues/{issue_id}/remedies", status_code=201)
def add_remedy(request: Request, ctx: Ctx, caller: Who, issue_id: int, body: inputs.RemedyText) -> Advice:
    """Add a remedy, which the issue's reporters then see first."""
    return shown(Advice, remedies.add(ctx, caller, issue_id, **body.model_dump()), request)


@router.put("/issues/{issue_id}/remedies/{key}")
def edit_remedy(request: Request, ctx: Ctx, caller: Who, issue_id: int, key: str, body: inputs.RemedyText) -> Advice:
    """Reword a maintainer's remedy. It keeps its votes."""
    return shown(Advice, remedies.edit(ctx, caller, issue_id, key, **body.model_dump()), request)


@router.delete("/issues/{issue_id}/remedies/{key}", status_code=204)
def remove_remedy(ctx: Ctx, caller: Who, issue_id: int, key: str) -> None:
    """Stop showing a maintainer's remedy."""
    remedies.remove(ctx, caller, issue_id, key)


@router.get("/review")
def get_review_queue(request: Request, ctx: Ctx, caller: Who) -> ReviewQueue:
    """Diagnoses that readers call wrong, and failures that no family knows."""
    return shown(ReviewQueue, review.queue(ctx, caller), request)


@router.get("/review/reports")
def list_reports_without_an_issue(
    request: Request, ctx: Ctx, caller: Who, cursor: Cursor = None, limit: Limit = 25
) -> Listing[ReportSummary]:
    """The reports that are in no issue and not dismissed, newest first."""
    return shown(Listing[ReportSummary], queries.list_alone(ctx, caller, cursor=cursor, limit=limit), request)


@router.delete("/reports/{report_id}/disputes", status_code=204)
def dismiss_disputes(ctx: Ctx, caller: Who, report_id: str) -> None:
    """Take a report's disputes off the review queue, with those of the other reports in its issue."""
    review.dismiss_all(ctx, caller, report_id)


@router.post("/review/dismissals", status_code=201)
def dismiss(ctx: Ctx, caller: Who, body: inputs.Dismiss) -> review.Dismissed:
    """Take the disputes and the reports that are named off the review queue."""
    return review.dismiss(ctx, caller, dispute_ids=body.disputes, report_ids=body.reports)


@router.delete("/review/dismissals/{dismissal_id}", status_code=204)
def undo_dismissal(ctx: Ctx, caller: Who, dismissal_id: int) -> None:
    """Put back what a dismissal took."""
    review.restore(ctx, caller, dismissal_id)
