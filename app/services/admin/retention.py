"""Deletes reports that have outlived the site's retention. Their issues and maintainers' decisions stay."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from app.services.context import Context
from app.services.errors import Unavailable
from app.services.issues import grouping
from app.store import reports
from app.store.types import now

_BATCH = 50
_PAUSE_SECONDS = 0.1  # Lets other writers have their turn.
_EVERY_SECONDS = 3600
_LONGEST_DAYS = 100 * 365
logger = logging.getLogger(__name__)


def sweep(ctx: Context, stop: threading.Event | None = None) -> int:
    """Delete what has expired, in short transactions, and return how many reports that was."""
    if not ctx.settings.retention_days:
        return 0
    stop = stop or threading.Event()
    limit = now() - timedelta(days=min(ctx.settings.retention_days, _LONGEST_DAYS))
    deleted = 0
    while True:
        with ctx.database.write(use_reserve=True) as connection:
            expired = reports.unchanged_since(connection, limit, _BATCH)
            for report in expired:
                grouping.remove(ctx, connection, report)
        deleted += len(expired)
        if len(expired) < _BATCH or stop.wait(_PAUSE_SECONDS):
            return deleted


@contextmanager
def running(ctx: Context) -> Iterator[None]:
    """Sweep now and every hour, in the background."""
    stop = threading.Event()
    thread = threading.Thread(target=_keep_sweeping, args=(ctx, stop), name="retention", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _keep_sweeping(ctx: Context, stop: threading.Event) -> None:
    while ctx.settings.retention_days and not stop.is_set():
        try:
            if deleted := sweep(ctx, stop):
                logger.info("Deleted %d expired reports.", deleted)
        except Unavailable as error:
            logger.warning("Expired reports were not deleted: %s", error)
        stop.wait(_EVERY_SECONDS)
