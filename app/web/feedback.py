"""Readers' forms: "this worked" and "wrong diagnosis"."""

import re
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from app.http.dependencies import Ctx, Posted
from app.http.sessions import set_cookie
from app.services.access import Caller
from app.services.issues import feedback
from app.services.issues.feedback import Effect
from app.web.edit_cookie import Holder
from app.web.issues import IssueId
from app.web.rendering import REFUSALS, see
from app.web.reports import report_page

router = APIRouter()

_COOKIE = "cltriage_reader"
_KEPT_SECONDS = 365 * 86400
_BROWSER = re.compile(r"[\w-]{16,64}", re.ASCII)
_LIMIT = f"at most {feedback.READERS_AT_AN_ADDRESS} readers count from one network address"
_VOTED: dict[Effect, str] = {
    "counted": "Thank you. That is counted beside the remedy.",
    "repeated": "You have said so before, so it is not counted again.",
    "address-limit": f"That is not counted: {_LIMIT}.",
}
_DISPUTED: dict[Effect, str] = {
    "counted": "Thank you. This diagnosis is now in the maintainers' review queue.",
    "repeated": "You have called this diagnosis wrong before, so it is not counted again.",
    "address-limit": f"That is not counted, since {_LIMIT}.",
}


async def _with_browser(request: Request, caller: Holder, form: Posted) -> Caller:
    """A browser is known by the random id of the first form that it sent here, which a cookie then keeps."""
    browser = request.cookies.get(_COOKIE) or form.get("form_id")
    return replace(caller, browser=browser if _BROWSER.fullmatch(browser) else None)


Reader = Annotated[Caller, Depends(_with_browser)]


@router.post("/issues/{issue_id}/worked")
def worked_for_issue(request: Request, ctx: Ctx, caller: Reader, number: IssueId, form: Posted) -> Response:
    vote = feedback.worked_for_issue(ctx, caller, number, form.get("remedy"))
    return _reply(request, caller, f"/issues/{number}", _VOTED[vote.effect])


@router.post("/reports/{report_id}/worked")
def worked_for_report(request: Request, ctx: Ctx, caller: Reader, report_id: str, form: Posted) -> Response:
    vote = feedback.worked_for_report(ctx, caller, report_id, form.get("remedy"))
    return _reply(request, caller, f"/reports/{report_id}", _VOTED[vote.effect])


@router.post("/reports/{report_id}/wrong")
def wrong(request: Request, ctx: Ctx, caller: Reader, report_id: str, form: Posted) -> Response:
    try:
        effect = feedback.dispute(ctx, caller, report_id, form.get("note"))
    except REFUSALS as error:
        return report_page(request, ctx, caller, report_id, error, form)
    noted = " The maintainers will see your note." if effect != "counted" and form.get("note").strip() else ""
    return _reply(request, caller, f"/reports/{report_id}", _DISPUTED[effect] + noted)


def _reply(request: Request, caller: Caller, path: str, message: str) -> Response:
    response = see(request, path, message)
    if caller.browser and not caller.signed_in:
        set_cookie(request, response, _COOKIE, caller.browser, max_age=_KEPT_SECONDS)
    return response
