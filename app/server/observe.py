"""A log line and metrics for each request. Both name the route, never the address: a report's address is its key."""

import logging
import secrets
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.http.replies import REQUEST_ID
from app.server.metrics import Metrics

log = logging.getLogger("app.requests")

_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
_PROBES = frozenset({"/healthz", "/readyz", "/metrics"})


class Observe:
    """Times each request and gives it an id, which its reply carries too. It also answers HEAD as GET."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self.app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        method = scope["method"] if scope["method"] in _METHODS else "OTHER"
        if method == "HEAD":
            scope = {**scope, "method": "GET"}  # The server still sees HEAD, and leaves the body out.
        request_id, status, start = secrets.token_hex(6), 500, time.perf_counter()
        scope[REQUEST_ID] = request_id

        async def observed_send(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id.encode())]
            await send(message)

        try:
            return await self.app(scope, receive, observed_send)
        finally:
            seconds, route = time.perf_counter() - start, _route(scope)
            self._metrics.count(method, route, status, seconds)
            fields = {
                "method": method,
                "route": route,
                "status": status,
                "ms": round(seconds * 1000, 1),
                "client": scope["client"][0][:45] if scope.get("client") else None,
                "id": request_id,
            }
            level = logging.DEBUG if route in _PROBES and status < 400 else logging.INFO
            log.log(level, "request", extra={"fields": fields})


def _route(scope: Scope) -> str:
    """The route's pattern. A request that was refused before routing, or matched nothing, has none."""
    if scope["path"].startswith("/static/"):
        return "/static"
    return getattr(scope.get("route"), "path", "none")
