"""Works through the outbox in the background, and decides when to try again."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from app.services import errors
from app.services.bot import webhooks
from app.services.bot.lease import Lease, LeaseLost
from app.services.context import Context
from app.services.reproductions import signals
from app.store import tracker_outbox, tracker_threads
from app.store.tracker_outbox import Entry
from app.store.types import now
from app.trackers import registry
from app.trackers.errors import NotFound, RateLimited, TrackerError, Unavailable
from app.trackers.model import TrackerName
from app.trackers.retry import seconds_to_wait
from app.trackers.settings import TrackerSettings

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 16
"""With the default first wait, about six hours."""

_DOUBTFUL_ATTEMPTS = 3
_POLL_SECONDS = 1
_SHUTDOWN_SECONDS = 5


@contextmanager
def running(ctx: Context) -> Iterator[None]:
    """Answer events, on every tracker that has a webhook secret, for as long as the block lasts."""
    settings, stop = ctx.configured(TrackerSettings), threading.Event()
    names = [name for name in registry.TRACKERS if settings.secret(name)]
    if names:
        signals.subscribe(
            ctx,
            lambda connection, report_id: webhooks.wake(
                ctx, connection, tracker_threads.of_report(connection, report_id)
            ),
        )
    threads = [threading.Thread(target=Worker(ctx, name).run, args=(stop,), name=name, daemon=True) for name in names]
    if "gitlab" in names and settings.has_credentials("gitlab"):
        from app.services.bot import recheck

        threads.append(threading.Thread(target=recheck.run, args=(ctx, stop), name="gitlab-recheck", daemon=True))
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for wakeup in ctx.shared(webhooks.wakeups).values():
            wakeup.set()
        for thread in threads:
            thread.join(_SHUTDOWN_SECONDS)


class Worker:
    """One process's share of one tracker."""

    def __init__(self, ctx: Context, name: TrackerName) -> None:
        self._ctx = ctx
        self._name = name
        self._settings = ctx.configured(TrackerSettings)
        self._lease = Lease(ctx, name)
        self._tracker = registry.connect(name, self._settings, self._lease.before_write)

    def run(self, stop: threading.Event) -> None:
        """Do whatever is due, until told to stop."""
        wakeup = self._ctx.shared(webhooks.wakeups)[self._name]
        while not stop.is_set():
            wakeup.clear()
            try:
                if self._step():
                    continue
            except (errors.Unavailable, LeaseLost) as error:
                log.warning("The %s bot is held up: %s", self._name, str(error) or "another process took over.")
            except Exception:
                log.exception("The %s bot cannot use its outbox.", self._name)
            if not stop.is_set():
                wakeup.wait(_POLL_SECONDS)
        self._tracker.close()

    def _step(self) -> bool:
        """Attempt one entry. False if none is due, or another process is at work."""
        if self._next() is None:
            return False
        with self._lease.held() as ours:
            entry = self._next() if ours else None
            if entry:
                self._attempt(entry)
        return entry is not None

    def _next(self) -> Entry | None:
        with self._ctx.database.read() as connection:
            return tracker_outbox.next_due(connection, self._name)

    def _attempt(self, entry: Entry) -> None:
        from app.services.bot.sync_issue import answer

        try:
            withheld = answer(self._ctx, self._tracker, entry)
        except LeaseLost:
            raise
        except (TrackerError, errors.ServiceError, errors.Unavailable) as error:
            self._failed(entry, error, str(error))
        except Exception as error:
            log.exception("The %s bot failed on delivery %s.", self._name, entry.thread_id)
            self._failed(entry, error, f"cltriage itself failed ({type(error).__name__}); its log has more.")
        else:
            with self._ctx.database.write() as connection:
                tracker_outbox.finish(connection, entry, keep=withheld)

    def _failed(self, entry: Entry, error: Exception, message: str) -> None:
        attempts = entry.attempts + 1
        due = now() + timedelta(seconds=seconds_to_wait(error, entry.attempts, self._settings.bot_retry_seconds))
        again = attempts < _attempts_allowed(error)
        state = "retrying" if again else "failed"
        log.warning("Delivery %s to %s is %s: %s", entry.thread_id, self._name, state, message)
        with self._ctx.database.write() as connection:
            if isinstance(error, RateLimited):
                tracker_outbox.pause(connection, entry.thread_id, due)
            outcome = {"state": state, "attempts": attempts, "due_at": due if again else None, "error": message}
            tracker_outbox.settle(connection, entry, **outcome)


def _attempts_allowed(error: Exception) -> int:
    """An outage passes. A 404 or a 401 may: a tracker's replicas can lag behind its events and its tokens."""
    if isinstance(error, Unavailable | errors.Unavailable):
        return MAX_ATTEMPTS
    if isinstance(error, TrackerError):
        return _DOUBTFUL_ATTEMPTS if isinstance(error, NotFound) or error.status == 401 else 1
    return _DOUBTFUL_ATTEMPTS
