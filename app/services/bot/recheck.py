"""Notices what GitLab sends no event for: an issue that was deleted, and a project that was deleted or made private."""

import logging
import threading
from contextlib import closing
from itertools import groupby

from app.services.bot import webhooks
from app.services.context import Context
from app.store import tracker_threads
from app.trackers.gitlab.tracker import PAGE_SIZE, GitLab
from app.trackers.model import IssueRef
from app.trackers.settings import TrackerSettings

log = logging.getLogger(__name__)


def run(ctx: Context, stop: threading.Event) -> None:
    """Recheck now and then at the set interval, until told to stop."""
    while not stop.is_set():
        try:
            recheck(ctx)
        except Exception:
            log.exception("GitLab's issues were not rechecked.")
        stop.wait(ctx.configured(TrackerSettings).gitlab_recheck_seconds)


def recheck(ctx: Context) -> None:
    """Have the bot read again each issue that has a public report here and is no longer public on GitLab."""
    with ctx.database.read() as connection:
        threads = tracker_threads.with_public_reports(connection, "gitlab")
    with closing(GitLab(ctx.configured(TrackerSettings))) as gitlab:
        for project, group in groupby(threads, lambda thread: thread.repository_id):
            known = list(group)
            for start in range(0, len(known), PAGE_SIZE):
                ids = {thread.number: thread.id for thread in known[start : start + PAGE_SIZE]}
                public = gitlab.still_public(IssueRef("gitlab", project, known[0].repository, 0), list(ids))
                with ctx.database.write() as connection:
                    webhooks.wake(ctx, connection, [ids[number] for number in ids.keys() - public])
