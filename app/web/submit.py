"""The front page: the form that makes a report."""

import hmac

from fastapi import APIRouter, Request, Response

from app import __version__
from app.classifiers import APPLICATIONS, RULES_VERSION
from app.http.dependencies import Ctx, Posted, Who
from app.http.forms import Form
from app.http.problems import Problem
from app.services.context import Context
from app.services.reports.inputs import Submission
from app.services.reports.submit import submit
from app.services.reproductions import status
from app.web import edit_cookie, pastes
from app.web.examples import EXAMPLES, Example
from app.web.rendering import REFUSALS, render, see

router = APIRouter()


@router.get("/")
def blank_form(request: Request, ctx: Ctx) -> Response:
    return _form_page(request, private=ctx.settings.private_by_default)


@router.post("/")
def send_report(request: Request, ctx: Ctx, caller: Who, form: Posted) -> Response:
    try:
        report = submit(ctx, caller, _submission(form))
    except REFUSALS as error:
        return _form_page(request, private=bool(form.get("private")), error=error, form=form)
    response = see(request, report.path, report.notice)
    if report.edit_token:
        edit_cookie.remember(request, response, report.id, report.edit_token)
    return response


@router.post("/examples")
def try_example(request: Request, ctx: Ctx, caller: Who, form: Posted) -> Response:
    """Visitors share one private report of each example, so that trying the site adds nothing to its issues."""
    example = EXAMPLES.get(form.get("example"))
    if example is None:
        raise Problem(404, "There is no such example.")
    submission = Submission(example.text, example.kernel, title=f"Example: {example.title}", private=True)
    return see(request, submit(ctx, caller, submission, idempotency_key=_example_key(ctx, example)).path)


def _example_key(ctx: Context, example: Example) -> str:
    """Changes with whatever would change the result. It is secret: whoever uses a key first can edit its report."""
    targets = sorted(target.id for target in status.targets(ctx).targets)
    return hmac.new(ctx.secret, repr((example, __version__, RULES_VERSION, targets)).encode(), "sha256").hexdigest()


def _submission(form: Form) -> Submission:
    parts = pastes.read_parts(form)
    return Submission(
        text=parts.text,
        kernel=parts.kernel,
        options=parts.options,
        headers=parts.headers,
        files=parts.files,
        title=form.get("title"),
        url=form.get("url"),
        project=form.get("project"),
        private=bool(form.get("private")),
    )


def _form_page(
    request: Request, *, private: bool, error: Exception | None = None, form: Form | None = None
) -> Response:
    guided = [application for application in APPLICATIONS if application.get_log]
    return render(
        request, "reports/new.html", error=error, form=form, private=private, examples=EXAMPLES, applications=guided
    )
