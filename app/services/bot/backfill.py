"""Imports a GitHub repository's past issues. It has no way to comment."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from app.services.bot.sync_report import file_report
from app.services.context import Context
from app.services.errors import Invalid
from app.trackers.errors import Gone, NotFound
from app.trackers.github.tracker import GitHub
from app.trackers.model import Thread
from app.trackers.project import Project
from app.trackers.project_file import fetch_project
from app.trackers.retry import Retry
from app.trackers.settings import TrackerSettings

_LONGEST_WAIT = 3700
"""GitHub's limits are by the hour."""


def backfill(ctx: Context, name: str, tell: Callable[[str], None]) -> Iterator[bool]:
    """File each issue, oldest first, and yield whether it is a report. `tell` hears of waits and problems."""
    settings = ctx.configured(TrackerSettings)
    if not settings.has_credentials("github"):
        raise Invalid("Set CLTRIAGE_GITHUB_TOKEN, or the App's id and key.")
    if not settings.serves("github", name):
        raise Invalid(f"{name} is not in CLTRIAGE_GITHUB_REPOS.")
    with_retries = Retry(settings.bot_retry_seconds, _LONGEST_WAIT, tell)
    with closing(GitHub(settings)) as github:
        repository = with_retries(partial(github.repository, name))
        project = with_retries(partial(fetch_project, github, repository, ctx.catalog))
        if project.problem:
            tell(f"The project's settings are ignored: {project.problem}")
        page = None
        while True:
            threads, page = with_retries(partial(github.issues, repository, newest_first=False, page=page))
            for thread in threads:
                yield with_retries(partial(_file, ctx, github, thread, project))
            if page is None:
                return


def _file(ctx: Context, github: GitHub, thread: Thread, project: Project) -> bool:
    try:
        record, _ = file_report(ctx, github, github.with_comments(thread), project)
    except (Gone, NotFound):
        return False  # Deleted since it was listed.
    return record.report_id is not None
