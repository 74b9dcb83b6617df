"""The JSON API. A route checks the request's shape, calls one service and shapes the reply."""

from fastapi import FastAPI

from app.api import catalog, curation, deliveries, issues, openapi, reports


def install(app: FastAPI) -> None:
    """Add the routes and their OpenAPI description. Routes are tried in this order, so the busiest come first."""
    for area in (reports, issues, curation, catalog, deliveries):
        app.include_router(area.router)
    openapi.install(app)
