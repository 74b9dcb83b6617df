"""Limits on a connection that uvicorn does not set: headers that never end, and a body that nobody will read."""

import asyncio
import contextlib

import h11
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

HEADER_SECONDS = 20.0
LINGER_BYTES = 128 * 1024 * 1024
LINGER_SECONDS = 3.0


class HeaderTimeoutProtocol(H11Protocol):
    """Closes a connection whose request has not got to the end of its headers in time."""

    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._watch()

    def _watch(self) -> None:
        if self.conn.their_state is h11.IDLE:
            self._timer = self._timer or self.loop.call_later(HEADER_SECONDS, self.transport.close)
        elif self._timer:
            self._timer.cancel()
            self._timer = None


class CloseUnread:
    """Closes the connection after a reply that left the request's body unread.

    Left open, it would take an endless body for ever. Closed at once, a client that sends everything before it reads
    would see a reset instead of the refusal. So the body is thrown away for a short while first.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not _has_body(scope):
            return await self.app(scope, receive, send)
        unread = True

        async def watched_receive() -> Message:
            nonlocal unread
            message = await receive()
            unread = message.get("more_body", False)
            return message

        async def closing_send(message: Message) -> None:
            if unread and message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"connection", b"close")]
            elif unread and not message.get("more_body"):
                await send({**message, "more_body": True})
                await _discard(receive)
                message = {"type": "http.response.body"}
            await send(message)

        return await self.app(scope, watched_receive, closing_send)


def _has_body(scope: Scope) -> bool:
    return any(
        name == b"transfer-encoding" or (name == b"content-length" and value != b"0")
        for name, value in scope["headers"]
    )


async def _discard(receive: Receive) -> None:
    size = 0
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(LINGER_SECONDS):
            while size < LINGER_BYTES and (message := await receive()).get("more_body"):
                size += len(message["body"])
