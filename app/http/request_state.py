"""What is known about the request in progress."""

import asyncio
import hmac
from dataclasses import dataclass

from starlette.requests import HTTPConnection

from app.http.problems import Problem
from app.services.access import Caller
from app.services.context import Context

SCOPE_KEY = "cltriage.state"
SLOT_WAIT_SECONDS = 30.0


@dataclass(slots=True)
class RequestState:
    """One request: on which installation, and from whom."""

    ctx: Context
    caller: Caller
    body_slots: asyncio.Semaphore
    """Shared by all requests. It bounds how many large bodies are in memory at once."""
    session: str | None = None
    """The cookie's secret, when that is what identified the caller."""
    _has_slot: bool = False

    @property
    def csrf_token(self) -> str:
        """What a signed-in browser's forms must send back. Only the holder of the cookie can know it."""
        return hmac.new(self.session.encode(), b"csrf", "sha256").hexdigest() if self.session else ""

    async def acquire_body_slot(self) -> None:
        """Wait for room for a large body, and hold it until the reply has been sent."""
        if self._has_slot:
            return
        try:
            async with asyncio.timeout(SLOT_WAIT_SECONDS):
                await self.body_slots.acquire()
        except TimeoutError:
            raise Problem(503, "The server is busy with other large pastes. Try again in a moment.") from None
        self._has_slot = True

    def release(self) -> None:
        """Give back what the request held."""
        if self._has_slot:
            self.body_slots.release()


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
