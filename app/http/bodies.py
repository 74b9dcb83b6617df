"""Reads request bodies so that none, however long, slow or compressed, can take the server's memory."""

import asyncio
import gzip
import io
import zlib
from collections.abc import AsyncIterator

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request

from app.http.problems import Problem
from app.http.request_state import state_of
from app.services.reports import isolate

MIB = 1024 * 1024
LARGE = MIB
"""Bodies larger than this, or with a gzip file in them, are limited by a semaphore."""
READ_SECONDS = 300.0
SILENCE_SECONDS = 30.0
_GZIP_FILE = b"\x1f\x8b\x08"


async def read_body(request: Request, limit: int, *, advice: str = "") -> bytes:
    """The whole body, unzipped. Past `limit` bytes, announced, sent or unzipped, it gets 413 and `advice`."""
    too_large = f"The request's body is larger than {limit / MIB:g} MiB. {advice}".strip()
    announced = request.headers.get("content-length", "")
    if announced.isdecimal() and int(announced) > limit:
        raise Problem(413, too_large)
    zipped, slot, received = _is_zipped(request), state_of(request).body_slot, io.BytesIO()
    async for chunk in _chunks(request):
        received.write(chunk)
        if received.tell() > limit:
            raise Problem(413, too_large)
        if received.tell() > LARGE:
            await slot.acquire()
    body = received.getvalue()
    # A small body takes its slot only once it is whole, so that a sender who stalls holds none.
    if _GZIP_FILE in body:
        await slot.acquire()
    elif len(body) > isolate.LARGE:
        await slot.wait_for_own_turn()
    if zipped:
        body = await run_in_threadpool(_unzip, body, limit + 1)
    if len(body) > limit:
        raise Problem(413, too_large)
    return body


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


def _is_zipped(request: Request) -> bool:
    encoding = request.headers.get("content-encoding", "").strip().lower()
    if encoding not in ("gzip", "x-gzip", "", "identity"):
        raise Problem(415, "Only gzip is understood as a Content-Encoding.", headers={"Accept-Encoding": "gzip"})
    return encoding.endswith("gzip")


def _unzip(body: bytes, most: int) -> bytes:
    try:
        return gzip.GzipFile(fileobj=io.BytesIO(body)).read(most)
    except EOFError:
        raise Problem(400, "The gzip body is cut short.") from None
    except (OSError, zlib.error):
        raise Problem(400, "The body is marked `Content-Encoding: gzip` but is not valid gzip.") from None
