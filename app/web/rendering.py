"""Turns a template into a reply, with what every page needs to know."""

import secrets
from pathlib import Path
from urllib.parse import quote, unquote, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from app import __version__
from app.classifiers import MAX_KERNEL_BYTES, MAX_TEXT_BYTES, InputError
from app.http.forms import Form
from app.http.problems import Problem, from_error
from app.http.request_state import state_of
from app.http.sessions import set_cookie
from app.services.errors import ServiceError, Unavailable
from app.web import labels
from app.web.assets import asset
from app.web.filters import FILTERS

REFUSALS = (ServiceError, Unavailable, InputError, Problem)
"""What a form's route catches, to show the form again as it was filled in."""

_FLASH = "cltriage_flash"

_templates = Environment(
    loader=FileSystemLoader(Path(__file__).parents[1] / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    extensions=["jinja2.ext.do"],
)
_templates.filters.update(FILTERS)
_templates.globals.update(
    asset=asset, words=labels, version=__version__, MAX_TEXT_BYTES=MAX_TEXT_BYTES, MAX_KERNEL_BYTES=MAX_KERNEL_BYTES
)


def render(
    request: Request, template: str, *, error: Exception | None = None, form: Form | None = None, **values: object
) -> Response:
    """A page. After a refused form it gives the reason, under that status, and what was typed."""
    current, problem = state_of(request), from_error(error) if error else None
    path = request.scope["path"]
    common = {
        "visitor": current.caller,
        "csrf_token": current.csrf_token,
        "form_id": secrets.token_urlsafe(24),
        "settings": current.ctx.settings,
        "known_families": current.ctx.catalog.families,
        "family_choices": {name: name for name in sorted(current.ctx.catalog.families)},
        "section": "/" + path.split("/")[1],
        "sign_in_path": sign_in_path(request),
        "flash": unquote(request.cookies.get(_FLASH, "")),
        "problem": problem,
        "typed": {name: form.get(name) for name in form.fields} if form else {},
        "attached": bool(form and form.uploads),
        "failed": path.rpartition("/")[2] if problem else None,
    }
    page = _templates.get_template(template).render(common | values)
    response = HTMLResponse(page, problem.status, problem.headers) if problem else HTMLResponse(page)
    if _FLASH in request.cookies:
        set_cookie(request, response, _FLASH, "", max_age=0)
    return response


def see(request: Request, path: str, message: str | None = None) -> Response:
    """Send the browser on after a form. The next page shows `message`, once."""
    response = RedirectResponse(path, 303)
    if message:
        set_cookie(request, response, _FLASH, quote(message, safe=""), max_age=60)
    return response


def download(name: str, text: str | bytes) -> Response:
    """Text to save. It is always plain text, so that no browser acts on what a user wrote."""
    return Response(text, media_type="text/plain", headers={"Content-Disposition": f'inline; filename="{name}"'})


def sign_in_path(request: Request) -> str:
    """The sign-in page, set to come back to the page in hand."""
    if request.method == "POST":
        return "/login"
    query = request.scope["query_string"].decode(errors="replace")
    return "/login?" + urlencode({"next": quote(request.scope["path"]) + (f"?{query}" if query else "")})
