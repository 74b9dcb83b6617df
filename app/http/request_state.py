"""What is known about the request in progress."""

import hmac
from dataclasses import dataclass

from starlette.requests import HTTPConnection

from app.http.body_slots import BodySlot
from app.services.access import Caller
from app.services.context import Context

SCOPE_KEY = "cltriage.state"


@dataclass(slots=True)
class RequestState:
    """One request: on which installation, and from whom."""

    ctx: Context
    caller: Caller
    body_slot: BodySlot
    session: str | None = None
    """The cookie's secret, when that is what identified the caller."""

    @property
    def csrf_token(self) -> str:
        """What a signed-in browser's forms must send back. Only the holder of the cookie can know it."""
        return hmac.new(self.session.encode(), b"csrf", "sha256").hexdigest() if self.session else ""


def state_of(request: HTTPConnection) -> RequestState:
    """What the middleware knows of this request."""
    found: RequestState = request.scope[SCOPE_KEY]
    return found


def base_url(request: HTTPConnection) -> str:
    """The site's address without a final slash: as configured, or else as this client reached it."""
    return (state_of(request).ctx.settings.public_url or str(request.base_url)).rstrip("/")


def is_secure(request: HTTPConnection) -> bool:
    """Whether the reader reaches the site over HTTPS."""
    public_url = state_of(request).ctx.settings.public_url or ""
    return request.scope["scheme"] == "https" or public_url.startswith("https:")
