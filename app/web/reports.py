"""A report's page, its downloads, and what its submitter can do there."""

import re
from dataclasses import replace

from fastapi import APIRouter, Request, Response

from app.http.dependencies import Ctx, Posted
from app.http.forms import Form
from app.http.problems import Problem
from app.parts import Parts
from app.services.access import Caller
from app.services.context import Context
from app.services.reports import queries
from app.services.reports.amend import amend
from app.services.reports.inputs import Amendment
from app.services.reproductions import requests
from app.web import edit_cookie, pastes
from app.web.answer import arrange
from app.web.edit_cookie import Holder
from app.web.rendering import REFUSALS, download, render, see
from worker.model import Reproduction

router = APIRouter(prefix="/reports/{report_id}")

_TOKEN = re.compile(r"[\w-]{1,200}", re.ASCII)


@router.get("")
def show(request: Request, ctx: Ctx, caller: Holder, report_id: str) -> Response:
    return report_page(request, ctx, caller, report_id)


@router.get("/reproduction")
def reproduction_so_far(request: Request, ctx: Ctx, caller: Holder, report_id: str) -> Response:
    report = queries.get_report(ctx, caller, report_id)
    return render(request, "reports/reproduction.html", report=report)


@router.get("/log.txt")
def whole_log(ctx: Ctx, caller: Holder, report_id: str) -> Response:
    return download("log.txt", queries.report_parts(ctx, caller, report_id).text)


@router.get("/fixes/{number}.diff")
def fix(ctx: Ctx, caller: Holder, report_id: str, number: int) -> Response:
    fixes = _reproduction(ctx, caller, report_id).fixes
    if not 1 <= number <= len(fixes):
        raise Problem(404, "This report has no such fix.")
    return download(f"fix-{number}.diff", fixes[number - 1].patch)


@router.get("/reduced.cl")
def reduced_kernel(ctx: Ctx, caller: Holder, report_id: str) -> Response:
    source = _reproduction(ctx, caller, report_id).reduced
    if source is None:
        raise Problem(404, "This report's kernel has not been reduced.")
    return download("reduced.cl", source)


@router.post("")
def add(request: Request, ctx: Ctx, caller: Holder, report_id: str, form: Posted) -> Response:
    try:
        report = amend(ctx, caller, report_id, _amendment(ctx, caller, report_id, form))
    except REFUSALS as error:
        return report_page(request, ctx, caller, report_id, error, form)
    return see(request, report.path, report.notice or "The report has been changed and diagnosed again.")


@router.post("/visibility")
def set_visibility(request: Request, ctx: Ctx, caller: Holder, report_id: str, form: Posted) -> Response:
    report = amend(ctx, caller, report_id, Amendment(private=form.get("to") != "public"))
    return see(request, report.path, report.notice or f"The report is {'private' if report.private else 'public'}.")


@router.post("/delete")
def delete(request: Request, ctx: Ctx, caller: Holder, report_id: str) -> Response:
    queries.delete_report(ctx, caller, report_id)
    response = see(request, "/", "The report has been deleted.")
    edit_cookie.forget(request, response, report_id)
    return response


@router.post("/claim")
def claim(request: Request, ctx: Ctx, caller: Holder, report_id: str, form: Posted) -> Response:
    token = form.get("edit_token").strip()
    report = queries.get_report(ctx, replace(caller, edit_token=token), report_id)
    if not (report.can_edit and _TOKEN.fullmatch(token)):
        return report_page(request, ctx, caller, report_id, Problem(403, "That is not this report's edit token."))
    response = see(request, report.path, "You can now add to this report or delete it.")
    edit_cookie.remember(request, response, report.id, token)
    return response


@router.post("/reduce")
def reduce(request: Request, ctx: Ctx, caller: Holder, report_id: str) -> Response:
    requests.request_reduction(ctx, caller, report_id)
    return see(request, f"/reports/{report_id}#reduction")


@router.post("/rebuild")
def rebuild(request: Request, ctx: Ctx, caller: Holder, report_id: str) -> Response:
    requests.retry(ctx, caller, report_id)
    return see(request, f"/reports/{report_id}#reproduction")


def report_page(
    request: Request,
    ctx: Context,
    caller: Caller,
    report_id: str,
    error: Exception | None = None,
    form: Form | None = None,
) -> Response:
    """A report's page. After a refused form it gives the reason, and what was typed."""
    page = queries.report_page(ctx, caller, report_id)
    shown = {"page": page, "report": page.report, "diagnosis": page.report.diagnosis, "answer": arrange(page.report)}
    return render(request, "reports/page.html", error=error, form=form, edit_token=caller.edit_token, **shown)


def _amendment(ctx: Context, caller: Caller, report_id: str, form: Form) -> Amendment:
    parts = pastes.read_parts(form, queries.report_parts(ctx, caller, report_id))
    if parts == Parts():
        raise Problem(422, "There is nothing to add. Paste text, attach a file or give the kernel.")
    return Amendment(
        add_text=parts.text, kernel=parts.kernel, options=parts.options, headers=parts.headers, files=parts.files
    )


def _reproduction(ctx: Context, caller: Caller, report_id: str) -> Reproduction:
    found = queries.get_report(ctx, caller, report_id).reproduction
    if found is None:
        raise Problem(404, "This report has no reproduction.")
    return found.result
