"""A submitter's edit token, kept in a cookie that the browser sends only to that report's pages."""

from dataclasses import replace
from typing import Annotated

from fastapi import Depends, Request, Response

from app.http.dependencies import Who
from app.http.sessions import set_cookie
from app.services.access import Caller

_COOKIE = "cltriage_edit"
_KEPT_SECONDS = 365 * 86400


def remember(request: Request, response: Response, report_id: str, edit_token: str) -> None:
    """Let this browser change the report."""
    set_cookie(request, response, _COOKIE, edit_token, path=f"/reports/{report_id}", max_age=_KEPT_SECONDS)


def forget(request: Request, response: Response, report_id: str) -> None:
    """Drop the cookie of a report that is gone."""
    set_cookie(request, response, _COOKIE, "", path=f"/reports/{report_id}", max_age=0)


async def _with_edit_token(request: Request, caller: Who) -> Caller:
    return replace(caller, edit_token=request.cookies.get(_COOKIE))


Holder = Annotated[Caller, Depends(_with_edit_token)]
"""The caller, with the edit token that their browser holds for the report in the path."""
