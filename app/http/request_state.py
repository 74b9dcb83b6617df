"""What is known about the request in progress."""

import asyncio
import hmac
from dataclasses import dataclass

from starlette.requests import HTTPConnection

from app.http.problems import Problem
from app.services.access import Caller
from app.services.context import Context

SCOPE_KEY = "cltriage.visit"
PLACE_WAIT_SECONDS = 30.0


@dataclass(slots=True)
class Visit:
    """One request: on which installation, and from whom."""

    ctx: Context
    caller: Caller
    places: asyncio.Semaphore
    """Shared by all requests. It bounds how many large bodies are in memory at once."""
    session: str | None = None
    """The cookie's secret, when that is what identified the caller."""
    _has_place: bool = False

    @property
    def csrf_token(self) -> str:
        """What a signed-in browser's forms must send back. Only the holder of the cookie can know it."""
        return hmac.new(self.session.encode(), b"csrf", "sha256").hexdigest() if self.session else ""

    async def acquire_body_slot(self) -> None:
        """Wait for room for a large body, and hold it until the reply has been sent."""
        if self._has_place:
            return
        try:
            async with asyncio.timeout(PLACE_WAIT_SECONDS):
                await self.places.acquire()
        except TimeoutError:
            raise Problem(503, "The server is busy with other large pastes. Try again in a moment.") from None
        self._has_place = True

    def leave(self) -> None:
        """Give back what the request held."""
        if self._has_place:
            self.places.release()


def visit(request: HTTPConnection) -> Visit:
    """The visit that the gate opened for this request."""
    found: Visit = request.scope[SCOPE_KEY]
    return found


def base_url(request: HTTPConnection) -> str:
    """The site's address without a final slash: as configured, or else as this client reached it."""
    return (visit(request).ctx.settings.public_url or str(request.base_url)).rstrip("/")


def is_secure(request: HTTPConnection) -> bool:
    """Whether the reader reaches the site over HTTPS."""
    public_url = visit(request).ctx.settings.public_url or ""
    return request.scope["scheme"] == "https" or public_url.startswith("https:")
