"""The issue list and an issue's page."""

import re
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from app.http.dependencies import Ctx, Posted, Who
from app.http.forms import Form
from app.http.problems import Problem
from app.services import catalog
from app.services.access import Caller
from app.services.context import Context
from app.services.errors import Invalid
from app.services.issues import feedback, queries
from app.services.issues.export import issue_as_markdown
from app.services.issues.queries import Page
from app.web.rendering import download, render, see

router = APIRouter(prefix="/issues")

_FILTERS = ("q", "family", "stage", "driver", "project", "state", "sort")
_ROWS = 25


async def _number(issue_id: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", issue_id):
        raise Problem(404, "There is no such issue.")
    return int(issue_id)


IssueId = Annotated[int, Depends(_number)]


@router.get("")
def search(request: Request, ctx: Ctx, caller: Who, cursor: str | None = None) -> Response:
    chosen = {name: value for name in _FILTERS if (value := request.query_params.get(name, "").strip())}
    if numbered := re.fullmatch(r"#([0-9]{1,18})", chosen.get("q", "")):
        return see(request, f"/issues/{numbered[1]}")
    error = None
    try:
        found = queries.list_issues(ctx, caller, queries.IssueQuery(**chosen, cursor=cursor, limit=_ROWS))
    except Invalid as refusal:
        error, found = refusal, Page([])
    return render(
        request,
        "issues/list.html",
        error=error,
        issues=found.items,
        chosen=chosen,
        family_choices={queries.UNRECOGNIZED: "unrecognised"} | _family_choices(ctx, caller),
        first_page=f"/issues?{urlencode(chosen)}" if cursor else None,
        next_page=f"/issues?{urlencode(chosen | {'cursor': found.next})}" if found.next else None,
    )


@router.get("/{issue_id}")
def show(request: Request, ctx: Ctx, caller: Who, number: IssueId, cursor: str | None = None) -> Response:
    return issue_page(request, ctx, caller, number, cursor=cursor)


@router.get("/{issue_id}/export")
def export(request: Request, ctx: Ctx, caller: Who, number: IssueId) -> Response:
    issue = queries.get(ctx, caller, number).issue
    return render(request, "issues/export.html", issue=issue, text=issue_as_markdown(ctx, caller, number))


@router.get("/{issue_id}/export.md")
def export_file(ctx: Ctx, caller: Who, number: IssueId) -> Response:
    return download(f"issue-{number}.md", issue_as_markdown(ctx, caller, number))


@router.post("/{issue_id}/worked")
def worked(request: Request, ctx: Ctx, caller: Who, number: IssueId, form: Posted) -> Response:
    feedback.worked_for_issue(ctx, caller, number, form.get("remedy"))
    return see(request, f"/issues/{number}", "Thank you. That is counted beside the remedy.")


def issue_page(
    request: Request,
    ctx: Context,
    caller: Caller,
    number: int,
    *,
    cursor: str | None = None,
    error: Exception | None = None,
    form: Form | None = None,
) -> Response:
    """An issue's page. A merged issue's address leads on, but only for now, since a merge can be undone."""
    view = queries.get(ctx, caller, number)
    if view.issue.id != number and error is None:
        return RedirectResponse(view.issue.path, 302)
    return render(
        request,
        "issues/page.html",
        error=error,
        form=form,
        view=view,
        issue=view.issue,
        reports=queries.list_reports(ctx, caller, number, cursor=cursor) if cursor else view.reports,
        paged=bool(cursor),
        ticked=form.all("report") if form else [],
        family_choices=_family_choices(ctx, caller),
    )


def _family_choices(ctx: Context, caller: Caller) -> dict[str, str]:
    return {id: id for id in sorted(family.id for family in catalog.list_families(ctx, caller))}
