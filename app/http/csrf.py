"""Keeps another site from making a reader's browser change anything here."""

import hmac
from urllib.parse import urlsplit

from starlette.requests import Request

from app.http.forms import Form
from app.http.problems import Problem
from app.http.request_state import base_url, state_of

SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})


def refuse_cross_site(request: Request) -> None:
    """Refuse a write that the browser says began elsewhere. Programs send neither header, and pass."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site is not None:
        allowed = site in ("same-origin", "none")
    elif origin is not None:
        hosts = (request.headers.get("host", "").lower(), urlsplit(base_url(request)).netloc)
        allowed = origin.partition("://")[2] in filter(None, hosts)
    else:
        return
    if not allowed:
        raise Problem(403, "This request came from another site, so it was refused. Send it from this site's own page.")


def check_token(request: Request, form: Form) -> None:
    """Refuse a signed-in browser's form that does not hold its session's token."""
    if not hmac.compare_digest(form.get("csrf").encode(), state_of(request).csrf_token.encode()):
        raise Problem(403, "This form is from before you signed in, or from another site. Reload it and send it again.")
