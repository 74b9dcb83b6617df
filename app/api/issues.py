"""Issues, as any reader sees them."""

from typing import Annotated

from fastapi import Query, Request
from starlette.responses import Response

from app.api import outputs
from app.api.routing import api_router, shown
from app.http.dependencies import Ctx, Who
from app.services.issues import export, feedback, queries, search
from app.services.issues.pages import MAX_PAGE, Page

router = api_router("issues")

Cursor = Annotated[str | None, Query(description="The `next` of the part before.")]
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]


class MarkdownResponse(Response):
    """A Markdown document."""

    media_type = "text/markdown"


@router.get("/issues")
def list_issues(
    request: Request,
    ctx: Ctx,
    caller: Who,
    q: Annotated[str | None, Query(description="Words to search for, or a line of a log.")] = None,
    family: Annotated[str | None, Query(description=f"A family's id, or `{search.UNRECOGNIZED}`.")] = None,
    stage: Annotated[str | None, Query(description=f"One of {', '.join(search.STAGES)}.")] = None,
    driver: str | None = None,
    project: Annotated[str | None, Query(description="A repository, or a known application's name.")] = None,
    state: Annotated[str | None, Query(description=f"One of {', '.join(search.STATES)}.")] = None,
    sort: Annotated[str | None, Query(description=f"One of {', '.join(search.SORTS)}.")] = None,
    cursor: Cursor = None,
    limit: Limit = 25,
) -> outputs.Listing[outputs.ListedIssue]:
    """Search and filter issues. By default: all but the ignored, most reported first."""
    query = search.IssueQuery(q, family, stage, driver, project, state, sort, cursor, limit)
    return shown(outputs.Listing[outputs.ListedIssue], search.list_issues(ctx, caller, query), request)


@router.get("/issues/{issue_id}")
def get_issue(request: Request, ctx: Ctx, caller: Who, issue_id: int) -> outputs.Issue:
    """One issue. The id of a merged issue gives the one that it went into."""
    return shown(outputs.Issue, queries.get(ctx, caller, issue_id), request)


@router.get("/issues/{issue_id}/reports")
def list_issue_reports(
    request: Request, ctx: Ctx, caller: Who, issue_id: int, cursor: Cursor = None, limit: Limit = 25
) -> outputs.Listing[outputs.ReportSummary]:
    """An issue's reports, newest first."""
    page = queries.list_reports(ctx, caller, issue_id, cursor=cursor, limit=limit)
    return shown(outputs.Listing[outputs.ReportSummary], page, request)


@router.get("/issues/{issue_id}/similar")
def list_similar_issues(
    request: Request, ctx: Ctx, caller: Who, issue_id: int
) -> outputs.Listing[outputs.SimilarIssue]:
    """The issues that may be the same bug, best first."""
    return shown(outputs.Listing[outputs.SimilarIssue], Page(queries.similar(ctx, caller, issue_id)), request)


@router.get("/issues/{issue_id}/markdown", response_class=MarkdownResponse)
def export_issue(ctx: Ctx, caller: Who, issue_id: int) -> str:
    """The issue as a bug report for an upstream tracker."""
    return export.issue_as_markdown(ctx, caller, issue_id)


@router.post("/issues/{issue_id}/remedies/{key}/worked")
def confirm_issue_remedy(request: Request, ctx: Ctx, caller: Who, issue_id: int, key: str) -> outputs.VotedAdvice:
    """Say that a remedy worked. It counts once a reader."""
    return shown(outputs.VotedAdvice, feedback.worked_for_issue(ctx, caller, issue_id, key), request)
