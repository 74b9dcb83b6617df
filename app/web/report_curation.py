"""A maintainer's forms on a report's page."""

from fastapi import APIRouter, Request, Response

from app.http.dependencies import Ctx, Posted
from app.services.access import require_maintainer
from app.services.curation import merge, reports
from app.web import references
from app.web.edit_cookie import Holder
from app.web.rendering import REFUSALS, see
from app.web.reports import report_page

router = APIRouter(prefix="/reports/{report_id}")


@router.post("/move")
def move(request: Request, ctx: Ctx, caller: Holder, report_id: str, form: Posted) -> Response:
    require_maintainer(caller)
    try:
        other = references.report_named(ctx, caller, form.get("into"), report_id)
        issue = merge.mark_duplicate(ctx, caller, report_id, other)
    except REFUSALS as error:
        return report_page(request, ctx, caller, report_id, error, form)
    return see(request, issue.path, "The report is now in this issue.")


@router.post("/family")
def give_family(request: Request, ctx: Ctx, caller: Holder, report_id: str, form: Posted) -> Response:
    require_maintainer(caller)
    try:
        issue = reports.give_family(ctx, caller, report_id, form.get("family"))
    except REFUSALS as error:
        return report_page(request, ctx, caller, report_id, error, form)
    return see(
        request, f"/reports/{report_id}", f"The family is saved, and the report is in the new issue #{issue.id}."
    )


@router.post("/driver")
def set_driver(request: Request, ctx: Ctx, caller: Holder, report_id: str, form: Posted) -> Response:
    reports.set_driver(ctx, caller, report_id, form.get("driver"))
    return see(request, f"/reports/{report_id}", "The driver is saved.")
