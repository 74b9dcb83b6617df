"""Makes a form that is sent twice act once. The second request waits for the first and gets the same reply.

Every form holds a random id. Two requests are the same form if that id, the path and all other fields are equal.
A route that has acted answers with a redirect, and only that is remembered: a refused form may be sent again.
"""

import asyncio
import hashlib
import json
import logging
import time
from contextlib import suppress

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.http.dependencies import posted_form
from app.http.forms import Form
from app.http.problems import Problem
from app.http.replies import FOR_PROGRAMS
from app.http.request_state import state_of
from app.services import form_replies
from app.services.context import Context
from app.services.errors import Unavailable

log = logging.getLogger(__name__)

WAIT_SECONDS = 150.0
_POLL_SECONDS = 0.1
_SHORTEST_ID = 16
_ALLOWED_ON_A_FULL_DISK = ("/delete", "/logout")
"""These need no room, and repeating them does no harm, so they go ahead when no claim can be stored."""
_REPEATED_HEADERS = (b"location", b"set-cookie")


class OnceOnly:
    """The middleware. It must run inside the one that sets the request's state."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST" or scope["path"].startswith(FOR_PROGRAMS):
            return await self.app(scope, receive, send)
        request = Request(scope, receive)
        ctx, form = state_of(request).ctx, await posted_form(request)
        if len(form.get("form_id")) < _SHORTEST_ID:
            return await self.app(scope, receive, send)
        secret = await run_in_threadpool(_digest, scope["path"], form)
        try:
            earlier = await _claim_or_wait(ctx, secret)
        except Unavailable:
            if not scope["path"].endswith(_ALLOWED_ON_A_FULL_DISK):
                raise
            return await self.app(scope, receive, send)
        if earlier:
            return await earlier(scope, receive, send)
        return await self._act(ctx, secret, scope, receive, send)

    async def _act(self, ctx: Context, secret: bytes, scope: Scope, receive: Receive, send: Send) -> None:
        acted = False

        async def remember_and_send(message: Message) -> None:
            nonlocal acted
            if message["type"] == "http.response.start" and message["status"] == 303:
                acted = True
                await _remember(ctx, secret, message["headers"])
            await send(message)

        try:
            await self.app(scope, receive, remember_and_send)
        finally:
            if not acted:
                with suppress(Unavailable):  # Then the claim expires instead.
                    await run_in_threadpool(form_replies.release, ctx, secret)


async def _claim_or_wait(ctx: Context, secret: bytes) -> Response | None:
    """The reply that this form has had, or None if it is this request's turn to act on it."""
    deadline = time.monotonic() + WAIT_SECONDS
    while not await run_in_threadpool(form_replies.claim, ctx, secret):
        if stored := await run_in_threadpool(form_replies.recall, ctx, secret):
            reply = Response(status_code=303)
            for name, value in json.loads(stored):
                reply.headers.append(name, value)
            return reply
        if time.monotonic() > deadline:
            raise Problem(409, "This form was sent before, and its outcome is not known. Check before you repeat it.")
        await asyncio.sleep(_POLL_SECONDS)
    return None


async def _remember(ctx: Context, secret: bytes, headers: list[tuple[bytes, bytes]]) -> None:
    kept = [(name.decode(), value.decode("latin-1")) for name, value in headers if name in _REPEATED_HEADERS]
    try:
        await run_in_threadpool(form_replies.remember, ctx, secret, json.dumps(kept).encode())
    except Unavailable as error:
        log.warning("The reply to a form was not stored: %s", error)


def _digest(path: str, form: Form) -> bytes:
    files = {
        name: [(upload.name, hashlib.sha256(upload.data).hexdigest()) for upload in uploads]
        for name, uploads in form.uploads.items()
    }
    return hashlib.sha256(json.dumps([path, form.fields, files]).encode()).digest()
