"""Puts the routes, the middleware and the background work together."""

import logging
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from app import api, web
from app.api import webhooks
from app.http.middleware import RequestMiddleware
from app.http.replies import error_reply
from app.http.settings import HttpSettings
from app.server import probes
from app.server.metrics import Metrics
from app.server.observe import Observe
from app.services import bot
from app.services.admin import retention
from app.services.context import Context
from app.services.reproductions import dispatcher

log = logging.getLogger(__name__)


def build(ctx: Context) -> FastAPI:
    """The application of one installation. A bad setting raises `SettingsError` here, before anything is served."""
    proxies = ctx.configured(HttpSettings).trusted_proxies
    log.info("Starting with %d families.", len(ctx.catalog.families))
    app = FastAPI(
        docs_url=None,  # These two pages load their scripts from a CDN.
        redoc_url=None,
        lifespan=_lifespan,
        exception_handlers={HTTPException: error_reply, RequestValidationError: error_reply},
    )
    app.state.ctx, app.state.metrics = ctx, Metrics(ctx)
    api.install(app)
    app.include_router(probes.router)
    app.include_router(webhooks.router)
    web.install(app)
    # The last one added is the first to see a request.
    app.add_middleware(RequestMiddleware, ctx=ctx)
    app.add_middleware(Observe, metrics=app.state.metrics)
    if proxies:
        app.add_middleware(ProxyHeadersMiddleware, trusted_hosts=list(proxies))
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    ctx: Context = app.state.ctx
    background = ExitStack()
    try:
        for running in (retention.running, bot.running, dispatcher.running):
            background.enter_context(running(ctx))
        yield
    finally:
        await run_in_threadpool(background.close)
        log.info("Stopped.")
