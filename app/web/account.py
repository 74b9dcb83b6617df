"""Signing in and out."""

import re

from fastapi import APIRouter, Request, Response

from app.http import sessions
from app.http.dependencies import Posted, Who
from app.web.rendering import REFUSALS, render, see

router = APIRouter()

# Browsers read `//host` and `/\host` as another site, and drop tabs and line ends before they look.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]{0,2000}")


@router.get("/login")
def sign_in_form(request: Request, next: str = "") -> Response:
    return render(request, "login.html", next=_destination(next))


@router.post("/login")
def sign_in(request: Request, form: Posted) -> Response:
    destination = _destination(form.get("next"))
    response = see(request, destination)
    try:
        sessions.sign_in(request, response, form.get("token").strip())
    except REFUSALS as error:
        return render(request, "login.html", error=error, next=destination)
    return response


@router.post("/logout")
def sign_out(request: Request, _: Who) -> Response:
    response = see(request, "/", "You are signed out.")
    sessions.sign_out(request, response)
    return response


def _destination(wanted: str) -> str:
    return wanted if _OWN_PATH.fullmatch(wanted) else "/issues"
