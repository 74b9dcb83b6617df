"""Reads request bodies so that none, however long, slow or compressed, can take the server's memory."""

import asyncio
import io
import zlib
from collections.abc import AsyncIterator, Iterator

from starlette.requests import ClientDisconnect, Request

from app.http.problems import Problem
from app.http.request_state import state_of

MIB = 1024 * 1024
LARGE = MIB
"""Bodies larger than this, or with a gzip file in them, are limited by a semaphore."""
READ_SECONDS = 300.0
SILENCE_SECONDS = 30.0
_PIECE = 256 * 1024
_GZIP_FILE = b"\x1f\x8b\x08"


async def read_body(request: Request, limit: int, *, advice: str = "") -> bytes:
    """The whole body, unzipped. Past `limit` bytes, announced, sent or unzipped, it gets 413 and `advice`."""
    too_large = f"The request's body is larger than {limit / MIB:g} MiB. {advice}".strip()
    announced = request.headers.get("content-length", "")
    if announced.isdecimal() and int(announced) > limit:
        raise Problem(413, too_large)
    unzipper, body = _unzipper(request), io.BytesIO()
    sent, tail = 0, b""
    async for chunk in _chunks(request):
        sent += len(chunk)
        for piece in unzipper.feed(chunk) if unzipper else (chunk,):
            size = body.tell() + len(piece)
            if max(sent, size) > limit:
                raise Problem(413, too_large)
            if size > LARGE or _GZIP_FILE in tail + piece:
                await state_of(request).acquire_body_slot()
            tail = (tail + piece[-2:])[-2:]
            body.write(piece)
    if unzipper and sent:
        unzipper.finish()
    return body.getvalue()


async def _chunks(request: Request) -> AsyncIterator[bytes]:
    loop = asyncio.get_running_loop()
    deadline = loop.time() + READ_SECONDS
    while True:
        try:
            async with asyncio.timeout_at(min(deadline, loop.time() + SILENCE_SECONDS)):
                message = await request.receive()
        except TimeoutError:
            raise Problem(408, "The request's body stopped arriving, or came too slowly.") from None
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        yield message.get("body", b"")
        if not message.get("more_body"):
            return


class _Unzipper:
    """Inflates gzip in small pieces, so that a bomb is seen before it has gone off."""

    def __init__(self) -> None:
        self._zlib = zlib.decompressobj(zlib.MAX_WBITS | 16)

    def feed(self, data: bytes) -> Iterator[bytes]:
        while data:
            if self._zlib.eof:  # `cat a.gz b.gz` is valid gzip.
                self._zlib = zlib.decompressobj(zlib.MAX_WBITS | 16)
            try:
                piece = self._zlib.decompress(data, _PIECE)
            except zlib.error:
                raise Problem(400, "The body is marked `Content-Encoding: gzip` but is not valid gzip.") from None
            data = self._zlib.unused_data if self._zlib.eof else self._zlib.unconsumed_tail
            yield piece

    def finish(self) -> None:
        if not self._zlib.eof:
            raise Problem(400, "The gzip body is cut short.")


def _unzipper(request: Request) -> _Unzipper | None:
    encoding = request.headers.get("content-encoding", "").strip().lower()
    if encoding in ("gzip", "x-gzip"):
        return _Unzipper()
    if encoding in ("", "identity"):
        return None
    raise Problem(415, "Only gzip is understood as a Content-Encoding.", headers={"Accept-Encoding": "gzip"})
