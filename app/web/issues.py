"""The issue list and an issue's page."""

import re
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from app.http.dependencies import Ctx, Who
from app.http.forms import Form
from app.http.problems import Problem
from app.services.access import Caller
from app.services.context import Context
from app.services.errors import Invalid
from app.services.issues import queries, search
from app.services.issues.export import issue_as_markdown
from app.services.issues.pages import Page
from app.services.issues.queries import IssuePage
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
def show_list(request: Request, ctx: Ctx, caller: Who, cursor: str | None = None) -> Response:
    chosen = {name: value for name in _FILTERS if (value := request.query_params.get(name, "").strip())}
    if numbered := re.fullmatch(r"#([0-9]{1,18})", chosen.get("q", "")):
        return see(request, f"/issues/{numbered[1]}")
    error = None
    try:
        found = search.list_issues(ctx, caller, search.IssueQuery(**chosen, cursor=cursor, limit=_ROWS))
    except Invalid as refusal:
        error, found = refusal, Page([])
    return render(
        request,
        "issues/list.html",
        error=error,
        issues=found.items,
        chosen=chosen,
        references=search.references(ctx, caller, chosen.get("q", "")),
        projects=search.list_projects(ctx, caller),
        unrecognized=search.UNRECOGNIZED,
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
        fixable=_fixable_choices(view),
    )


def _fixable_choices(view: IssuePage) -> dict[str, str]:
    """What "fixed in" may be a version of, by the form's value `part:name`."""
    choices = {}
    for each in view.fixable:
        whose = view.issue.project if each.part == "application" and not each.name else None
        label = f"{each.label} ({each.part})" if each.name else whose or each.label.capitalize()
        choices[f"{each.part}:{each.name or ''}"] = label + (f", reported at {each.version}" if each.version else "")
    return choices
