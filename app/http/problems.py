"""Every refusal as one type, and what each error of the services means in HTTP."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from app.classifiers import InputError, redact
from app.services import errors

_STATUSES: dict[type[Exception], int] = {
    errors.TooLarge: 413,
    errors.Invalid: 422,
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.Unavailable: 503,
    errors.ServiceError: 400,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}
# Python renamed these two in 3.13.
_TITLES = {413: "Content Too Large", 422: "Unprocessable Content"}
_ROUTING = {404: "There is nothing at this address.", 405: "This address does not take that method."}
_MAX_FAULTS = 10


class Problem(Exception):
    """A request that is refused or has failed. `detail` names the cause, for the person who sent it."""

    def __init__(
        self,
        status: int,
        detail: str,
        *,
        headers: Mapping[str, str] | None = None,
        faults: list[dict[str, str]] | None = None,
    ) -> None:
        super().__init__(detail)
        self.status = status
        self.title = _TITLES.get(status) or HTTPStatus(status).phrase
        self.detail = detail
        self.headers = _HEADERS.get(status, {}) | dict(headers or {})
        self.faults = faults or []

    def to_dict(self) -> dict[str, Any]:
        """The problem details of RFC 9457."""
        details = {"type": "about:blank", "title": self.title, "status": self.status, "detail": self.detail}
        return details | {"errors": self.faults} if self.faults else details


def from_error(error: Exception) -> Problem:
    """What to tell the client. An error that nobody foresaw is a 500 that gives nothing away."""
    if isinstance(error, Problem):
        return error
    if isinstance(error, InputError):
        return Problem(413 if error.kind == "too-large" else 422, str(error))
    if isinstance(error, RequestValidationError):
        faults = [_fault(fault) for fault in error.errors()[:_MAX_FAULTS]]
        return Problem(422, " ".join(fault["detail"] for fault in faults), faults=faults)
    if isinstance(error, HTTPException):
        return Problem(error.status_code, _ROUTING.get(error.status_code, error.detail), headers=error.headers)
    if isinstance(error, ClientDisconnect):
        return Problem(400, "The connection closed before the whole request had arrived.")
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            field = getattr(error, "field", None)
            return Problem(status, str(error), faults=[{"field": field, "detail": str(error)}] if field else None)
    return Problem(500, "Something went wrong on the server, through no fault of yours. It has been logged.")


def _fault(fault: Mapping[str, Any]) -> dict[str, str]:
    """One of pydantic's errors as a sentence. The value is left out: it may be a whole paste."""
    place, *path = fault["loc"]
    field = redact(".".join(map(str, path))[:100]) or place
    if fault["type"] == "missing":
        detail = f"`{field}` is missing." if path else "The request has no body."
    elif fault["type"] == "extra_forbidden":
        detail = f"`{field}` is not a known field."
    else:
        detail = f"`{field}`: {fault['msg'].removeprefix('Value error, ').rstrip('.')}."
    return {"field": field, "detail": detail}
