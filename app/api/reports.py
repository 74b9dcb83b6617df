"""Diagnoses and reports.

The two busiest routes are `async` and hand their service to a thread themselves. For a plain function, FastAPI
would go to one a second time to check the reply.
"""

from dataclasses import replace
from typing import Annotated

from fastapi import Depends, Header, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from app.api import inputs, outputs, payloads
from app.api.routing import PREFIX, api_router, shown
from app.classifiers.model import Diagnosis
from app.http.dependencies import Ctx, Who
from app.http.request_state import base_url
from app.services import bot
from app.services.access import Caller
from app.services.issues import feedback
from app.services.issues.pages import Page
from app.services.reports import diagnose, queries
from app.services.reports.amend import amend, put_by_url
from app.services.reports.inputs import Amendment, Submission
from app.services.reports.submit import submit
from app.services.reports.views import ReportView
from app.services.reproductions import requests
from worker.model import Reproduction

router = api_router("reports")

IdempotencyKey = Annotated[
    str | None, Header(description="Makes a retry safe: the same key and body give the first reply's report again.")
]
SourceUrl = Annotated[str, Query(description="Where the failure was reported.")]


async def _editor(
    caller: Who, x_edit_token: Annotated[str | None, Header(description="The report's `edit_token`.")] = None
) -> Caller:
    return replace(caller, edit_token=x_edit_token)


Editor = Annotated[Caller, Depends(_editor)]


@router.post("/reports", status_code=201)
async def submit_report(
    request: Request,
    response: Response,
    ctx: Ctx,
    caller: Who,
    body: inputs.NewReport,
    idempotency_key: IdempotencyKey = None,
) -> outputs.SubmittedReport:
    """Diagnose, store and group a report. With a kernel, its reproduction follows."""
    submission = Submission(**body.model_dump(), files=payloads.saved_as(request))
    view = await run_in_threadpool(submit, ctx, caller, submission, idempotency_key=idempotency_key)
    return _submitted(request, response, view)


@router.post("/diagnose", name="diagnose")
async def diagnose_paste(ctx: Ctx, caller: Who, body: inputs.Question) -> Diagnosis:
    """Diagnose a paste and store nothing."""
    return await run_in_threadpool(diagnose.diagnose, ctx, caller, body.text, options=body.options, kernel=body.kernel)


@router.get("/reports/{report_id}")
def get_report(request: Request, ctx: Ctx, caller: Who, report_id: str) -> outputs.Report:
    """A report with its answer. Ask again while its reproduction is `queued` or `running`."""
    return shown(outputs.Report, queries.get_report(ctx, caller, report_id), request)


@router.patch("/reports/{report_id}")
def change_report(
    request: Request, ctx: Ctx, caller: Editor, report_id: str, body: inputs.ReportChange
) -> outputs.SubmittedReport:
    """Add or replace parts of a report, which is then diagnosed and grouped again. For its submitter."""
    view = amend(ctx, caller, report_id, Amendment(**body.model_dump()))
    return shown(outputs.SubmittedReport, view, request)


@router.delete("/reports/{report_id}", status_code=204)
def delete_report(ctx: Ctx, caller: Editor, report_id: str) -> None:
    """Delete a report for good. For its submitter."""
    queries.delete_report(ctx, caller, report_id)


@router.get("/reports")
def find_reports(request: Request, ctx: Ctx, caller: Who, url: SourceUrl) -> outputs.Listing[outputs.Report]:
    """This token's reports of an external URL. A maintainer gets every token's and the bot's."""
    return shown(outputs.Listing[outputs.Report], Page(queries.find_by_url(ctx, caller, url)), request)


@router.put("/reports", responses={201: {"model": outputs.SubmittedReport, "description": "It is new."}})
def put_report(
    request: Request, response: Response, ctx: Ctx, caller: Who, body: inputs.NewReport
) -> outputs.SubmittedReport:
    """Make this token's report of `url`, or replace the parts that are given."""
    view = put_by_url(ctx, caller, Submission(**body.model_dump(), files=payloads.saved_as(request)))
    response.status_code = 201 if view.edit_token else 200
    return _submitted(request, response, view)


@router.get("/reports/{report_id}/parts")
def get_report_parts(request: Request, ctx: Ctx, caller: Who, report_id: str) -> outputs.ReportParts:
    """The stored text, kernel, options and headers."""
    return shown(outputs.ReportParts, queries.report_parts(ctx, caller, report_id), request)


@router.get("/reports/{report_id}/duplicates")
def list_duplicates(request: Request, ctx: Ctx, caller: Who, report_id: str) -> outputs.Listing[outputs.ReportSummary]:
    """The latest other reports of the same bug. Its issue lists them all."""
    return shown(outputs.Listing[outputs.ReportSummary], Page(queries.duplicates(ctx, caller, report_id)), request)


@router.get("/reports/{report_id}/comment")
def get_comment(
    request: Request, ctx: Ctx, caller: Who, report_id: str, format: bot.Format = "markdown"
) -> outputs.Comment:
    """The answer as a comment to post in a tracker."""
    return shown(outputs.Comment, bot.report_comment(ctx, caller, report_id, format, base_url(request)), request)


@router.post("/reports/{report_id}/reproduce", status_code=202)
def reproduce_again(ctx: Ctx, caller: Editor, report_id: str) -> Reproduction:
    """Build the kernel again on today's targets. For its submitter."""
    return requests.retry(ctx, caller, report_id).result


@router.post("/reports/{report_id}/reduce", status_code=202)
def reduce_kernel(ctx: Ctx, caller: Editor, report_id: str) -> Reproduction:
    """Look for the smallest kernel that fails the same way. It arrives as the reproduction's `reduced`."""
    return requests.request_reduction(ctx, caller, report_id).result


@router.post("/reports/{report_id}/remedies/{key}/worked")
def confirm_report_remedy(request: Request, ctx: Ctx, caller: Who, report_id: str, key: str) -> outputs.VotedAdvice:
    """Say that a remedy worked. It counts once a reader."""
    return shown(outputs.VotedAdvice, feedback.worked_for_report(ctx, caller, report_id, key), request)


@router.post("/reports/{report_id}/disputes", status_code=204)
def dispute_diagnosis(ctx: Ctx, caller: Who, report_id: str, body: inputs.Note | None = None) -> None:
    """Say that the diagnosis is wrong, which puts it in the maintainers' review queue."""
    feedback.dispute(ctx, caller, report_id, body.note if body else None)


def _submitted(request: Request, response: Response, view: ReportView) -> outputs.SubmittedReport:
    response.headers["Location"] = f"{base_url(request)}{PREFIX}/reports/{view.id}"
    return shown(outputs.SubmittedReport, view, request)
