"""A browser's sign-in. Its cookie holds a session's secret, never the token."""

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from app.http.request_state import is_secure, state_of
from app.services import tokens

_DAY = 86400


def sign_in(request: Request, response: Response, token: str) -> None:
    """Start a session, in place of any that the browser had. A bad token raises `Unauthenticated`."""
    current = state_of(request)
    secret = tokens.open_session(current.ctx, token)
    if current.session:
        tokens.close_session(current.ctx, current.session)
    set_cookie(request, response, _name(request), secret, max_age=current.ctx.settings.session_days * _DAY)


def sign_out(request: Request, response: Response) -> None:
    """End the session, on the server too."""
    current = state_of(request)
    if current.session:
        tokens.close_session(current.ctx, current.session)
    set_cookie(request, response, _name(request), "", max_age=0)


async def resume(request: Request) -> None:
    """Take the cookie's owner for the caller. With a session that has ended, the caller stays anonymous."""
    current = state_of(request)
    secret = request.cookies.get(_name(request))
    if secret and (
        caller := await run_in_threadpool(tokens.session_caller, current.ctx, secret, current.caller.client)
    ):
        current.caller, current.session = caller, secret


def set_cookie(
    request: Request, response: Response, name: str, value: str, *, path: str = "/", max_age: int | None = None
) -> None:
    """Set a cookie that scripts cannot read and that other sites' forms do not send. `max_age=0` removes it."""
    response.set_cookie(name, value, max_age, path=path, secure=is_secure(request), httponly=True, samesite="lax")


def _name(request: Request) -> str:
    """With the prefix, a browser lets no other subdomain plant the cookie. It needs HTTPS."""
    return "__Host-cltriage_session" if is_secure(request) else "cltriage_session"
