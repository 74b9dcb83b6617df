"""What a route asks FastAPI for. All are `async`, since a plain function would cost a trip to the thread pool."""

from typing import Annotated

from fastapi import Depends, Request

from app.http import csrf
from app.http.forms import Form, read_form
from app.http.request_state import state_of
from app.services.access import Caller
from app.services.context import Context


async def _context(request: Request) -> Context:
    return state_of(request).ctx


async def posted_form(request: Request) -> Form:
    """The request's form, which is read only once."""
    if not hasattr(request.state, "form"):
        request.state.form = await read_form(request)
    form: Form = request.state.form
    return form


async def _caller(request: Request) -> Caller:
    """The caller. A cookie counts for a write only with its CSRF token, so no route can forget to check it."""
    current = state_of(request)
    if current.session and request.method not in csrf.SAFE_METHODS:
        csrf.check_token(request, await posted_form(request))
    return current.caller


Ctx = Annotated[Context, Depends(_context)]
Who = Annotated[Caller, Depends(_caller)]
Posted = Annotated[Form, Depends(posted_form)]
