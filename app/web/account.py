"""Signing in and out."""

import re

from fastapi import APIRouter, Request, Response

from app.http import sessions
from app.http.dependencies import Posted, Who
from app.http.request_state import state_of
from app.services import first_token, tokens
from app.web.rendering import REFUSALS, render, see

router = APIRouter()

# Browsers read `//host` and `/\host` as another site, and drop tabs and line ends before they look.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]{0,2000}")
_ONLY_SUBMITS = "You are signed in, but this token may only submit. Curating needs one made with `--role maintain`."


@router.get("/login")
def sign_in_form(request: Request, next: str = "") -> Response:
    return _sign_in_page(request, _destination(next))


@router.post("/login")
def sign_in(request: Request, form: Posted) -> Response:
    destination = _destination(form.get("next"))
    token = form.get("token").strip()
    try:
        maintains = tokens.authenticate(state_of(request).ctx, token).maintains
        response = see(request, destination, None if maintains else _ONLY_SUBMITS)
        sessions.sign_in(request, response, token)
    except REFUSALS as error:
        return _sign_in_page(request, destination, error)
    return response


@router.post("/logout")
def sign_out(request: Request, _: Who) -> Response:
    response = see(request, "/", "You are signed out.")
    sessions.sign_out(request, response)
    return response


def _sign_in_page(request: Request, destination: str, error: Exception | None = None) -> Response:
    """The exact command names the server's folders, so only a browser on the same machine gets it."""
    exact = first_token.command(state_of(request).ctx) if _is_local(request) else None
    return render(request, "login.html", error=error, next=destination, command=exact)


def _is_local(request: Request) -> bool:
    current = state_of(request)
    proxied = current.ctx.settings.public_url or {"forwarded", "x-forwarded-for"} & set(request.headers)
    return not proxied and {current.caller.client, request.url.hostname} <= {"127.0.0.1", "::1", "localhost"}


def _destination(wanted: str) -> str:
    return wanted if _OWN_PATH.fullmatch(wanted) else "/issues"
