"""The web process: the API and the site in one application, with its background work."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fastapi import FastAPI

    from app.services.context import Context


def create_app(ctx: "Context") -> "FastAPI":
    """The ASGI application. It is imported here so that a worker can use `app.server.logs` without FastAPI."""
    from app.server.application import build

    return build(ctx)
