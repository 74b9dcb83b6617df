"""The headers of every reply, and the reply to an error."""

import json
import logging

from fastapi.routing import iter_route_contexts
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from app.http.problems import Problem, from_error

log = logging.getLogger(__name__)

REQUEST_ID = "cltriage.request_id"
"""The key in the scope of the id that ties a reply to its lines in the log."""
PROBLEM_TYPE = "application/problem+json"
FOR_PROGRAMS = ("/api/", "/webhooks/", "/healthz", "/readyz", "/metrics", "/openapi.json")
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_ALWAYS = [
    (b"content-security-policy", POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    # A private report's address is its key. `no-referrer` would also blank the Origin that the CSRF check reads.
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
]
_NOT_STORED = (b"cache-control", b"private, no-store")
_HTTPS_ONLY = (b"strict-transport-security", b"max-age=31536000")


def protected(headers: list[tuple[bytes, bytes]], *, secure: bool) -> list[tuple[bytes, bytes]]:
    """A reply's headers with the protective ones added.

    No cache may keep a reply unless its route says so: Back must not show a page after its report is deleted.
    """
    headers = [*headers, *_ALWAYS]
    if all(name != b"cache-control" for name, _ in headers):
        headers.append(_NOT_STORED)
    if secure:
        headers.append(_HTTPS_ONLY)
    return headers


async def error_reply(request: Request, error: Exception) -> Response:
    """Problem details for a program, and the site's error page for a person."""
    problem = from_error(error)
    if problem.status == 405:
        problem.headers["Allow"] = _allowed(request)
    elif problem.status == 503:
        log.warning("Unavailable: %s", problem.detail)
    elif problem.status >= 500:
        log.error("A request failed.", exc_info=error, extra={"fields": {"id": request.scope.get(REQUEST_ID)}})
    if request.scope["path"].startswith(FOR_PROGRAMS):
        return _details(problem)
    try:
        page: Response = await run_in_threadpool(request.app.state.error_page, request, problem)
    except Exception:
        log.exception("The error page failed.")
        return _details(problem)
    page.headers.update(problem.headers)
    return page


def _allowed(request: Request) -> str:
    """Every method of the address. The router names only those of the first route that has it."""
    methods = {
        method
        for route in iter_route_contexts(request.app.routes)
        if route.methods and route.path_regex.match(request.scope["path"])
        for method in route.methods
    } or {"GET"}
    return ", ".join(sorted(methods | {"HEAD"} if "GET" in methods else methods))


def _details(problem: Problem) -> Response:
    return Response(json.dumps(problem.to_dict()), problem.status, problem.headers, PROBLEM_TYPE)
