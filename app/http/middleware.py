"""The middleware that every request passes: who is asking, whether they may, and what happens when a route fails."""

import math
import traceback
from dataclasses import replace
from functools import partial

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.http import csrf, replies, sessions
from app.http.body_slots import BodySlot, BodySlots
from app.http.problems import Problem
from app.http.ratelimit import RateLimiter, StorageBudget, client_key
from app.http.request_state import SCOPE_KEY, RequestState, is_secure
from app.http.settings import HttpSettings
from app.services import access, tokens
from app.services.context import Context
from app.services.errors import Unauthenticated

UNGUARDED = ("/healthz", "/readyz", "/static/", "/webhooks/")
"""Open to all, at any rate. A webhook proves itself by its signature, and a tracker never sends a refused one again."""
SIGN_IN_AND_OUT = ("/login", "/logout")
READ_COST = 0.1


class RequestMiddleware:
    """Identifies the caller, refuses what may not pass, and turns every error into a reply."""

    def __init__(self, app: ASGIApp, ctx: Context) -> None:
        self.app = app
        self._ctx = ctx
        self._body_slots = BodySlots()
        settings = ctx.configured(HttpSettings)
        self._limiter = RateLimiter(rate) if (rate := settings.rate()) else None
        self._budget = StorageBudget(settings.daily_mib) if rate and settings.daily_mib else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        client = client_key(scope["client"][0]) if scope.get("client") else None
        state = scope[SCOPE_KEY] = RequestState(
            self._ctx, access.Caller(client=client), BodySlot(self._body_slots, client)
        )
        request = Request(scope, receive)
        started = False

        async def protected_send(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                message["headers"] = replies.protected(message["headers"], secure=is_secure(request))
            await send(message)

        try:
            if not scope["path"].startswith(UNGUARDED):
                await self._admit(request, state)
            await self.app(scope, receive, protected_send)
        except Exception as error:
            if started:
                raise
            reply = await replies.error_reply(request, error)
            _drop_locals(error)
            await reply(scope, receive, protected_send)
        finally:
            state.body_slot.release()
        return None

    async def _admit(self, request: Request, state: RequestState) -> None:
        writes = request.method not in csrf.SAFE_METHODS
        if (token := _bearer(request)) is not None:
            try:
                state.caller = await run_in_threadpool(tokens.authenticate, self._ctx, token, state.caller.client)
            except Unauthenticated:
                self._charge(state, 1)
                raise
            return
        if writes:
            csrf.refuse_cross_site(request)
        # The API has no form to carry a CSRF token, so there a cookie only reads.
        if not (writes and request.scope["path"].startswith("/api/")):
            await sessions.resume(request)
        if not state.caller.signed_in:
            self._charge(state, 1 if writes else READ_COST)
            if writes and self._budget:
                state.caller = replace(state.caller, spend=partial(self._budget.spend, state.caller.client or ""))
            if request.scope["path"] not in SIGN_IN_AND_OUT:
                access.require_reader(self._ctx, state.caller)

    def _charge(self, state: RequestState, cost: float) -> None:
        if self._limiter and (wait := math.ceil(self._limiter.take(state.caller.client or "", cost))):
            detail = f"Too many requests from your address. Try again in {wait} s, or use a token."
            raise Problem(429, detail, headers={"Retry-After": str(wait)})


def _drop_locals(error: BaseException | None) -> None:
    """A traceback is often part of a cycle, and would keep a refused body in memory until the collector next runs."""
    while error is not None:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__


def _bearer(request: Request) -> str | None:
    """The token in the Authorization header. Basic credentials are meant for a proxy in front of us."""
    scheme, _, token = request.headers.get("authorization", "").strip().partition(" ")
    if scheme.lower() in ("", "basic"):
        return None
    if scheme.lower() != "bearer":
        raise Problem(401, "Send the token as `Authorization: Bearer TOKEN`.")
    return token.strip()
