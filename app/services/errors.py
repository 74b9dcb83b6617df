"""How a service refuses. Each message is written for the person who asked and is safe to show."""

from app.store.errors import Unavailable

__all__ = [
    "Conflict",
    "Forbidden",
    "Invalid",
    "NotFound",
    "ServiceError",
    "TooLarge",
    "Unauthenticated",
    "Unavailable",
]


class ServiceError(Exception):
    """The request is at fault. (`Unavailable`, HTTP 503, is not one of these: there the service is.)"""


class Invalid(ServiceError):
    """The input cannot be used (HTTP 422). `field` names the part at fault, where one is."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class TooLarge(Invalid):
    """The input is past a stated limit (HTTP 413)."""


class Unauthenticated(ServiceError):
    """A token is needed, or the one given is not valid (HTTP 401)."""


class Forbidden(ServiceError):
    """The caller's role or edit token does not allow this (HTTP 403)."""


class NotFound(ServiceError):
    """There is no such thing, or the caller may not know that there is (HTTP 404)."""


class Conflict(ServiceError):
    """The request clashes with what is stored (HTTP 409)."""
