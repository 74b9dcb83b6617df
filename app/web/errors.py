"""The page for a request that is refused or has failed."""

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from app.http.problems import Problem
from app.web.rendering import render, sign_in_path

_HEADINGS = {
    401: "Sign in to do that",
    403: "That is not allowed",
    404: "Nothing here",
    413: "That is too large",
    429: "Too many requests",
    500: "Something broke on our side",
    503: "The service is busy",
}


def error_page(request: Request, problem: Problem) -> Response:
    """A stranger who opens a page that needs a token is sent to sign in; anyone else reads what went wrong."""
    if problem.status == 401 and request.method != "POST" and not _sent_token(request):
        return RedirectResponse(sign_in_path(request), 303)
    heading = _HEADINGS.get(problem.status, "That did not work")
    return render(request, "error.html", error=problem, heading=heading, posted=request.method == "POST")


def _sent_token(request: Request) -> bool:
    """A client with a bad token would be refused at the sign-in page too. Basic credentials are a proxy's."""
    return request.headers.get("authorization", "basic").strip().lower().partition(" ")[0] not in ("", "basic")
