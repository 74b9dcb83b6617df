"""The HTML pages. A route reads its form, calls a service and names a template."""

from fastapi import FastAPI

from app.web import (
    account,
    assets,
    catalog,
    curation,
    errors,
    feedback,
    issues,
    once,
    queues,
    report_curation,
    reports,
    submit,
)


def install(app: FastAPI) -> None:
    """Add the pages, their static files and the error page to an application."""
    for area in (submit, reports, report_curation, issues, curation, feedback, queues, catalog, account):
        app.include_router(area.router, include_in_schema=False)
    app.mount(assets.PREFIX, assets.Assets(directory=assets.FOLDER))
    app.add_middleware(once.OnceOnly)
    app.state.error_page = errors.error_page
