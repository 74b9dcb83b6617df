"""One process at a time works on a tracker. That keeps comments single, and requests one after another."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from app.services.context import Context
from app.services.errors import Unavailable
from app.store import tracker_outbox
from app.store.types import now
from app.trackers.model import TrackerName
from app.trackers.settings import TrackerSettings


class LeaseLost(Exception):
    """This process stalled for so long that another has taken over."""


class Lease:
    """The right to work on a tracker. It is short and renewed all along, so a killed process holds nobody up."""

    def __init__(self, ctx: Context, tracker: TrackerName) -> None:
        self._ctx = ctx
        self._tracker = tracker
        self._name = secrets.token_hex(8)
        self._settings = ctx.configured(TrackerSettings)
        self._wrote_at: datetime | None = None

    @contextmanager
    def held(self) -> Iterator[bool]:
        """Hold the lease during the block, which is given False if another process has it."""
        if not self._take():
            yield False
            return
        done = threading.Event()
        keeper = threading.Thread(target=self._keep, args=(done,), name=f"{self._tracker}-lease", daemon=True)
        keeper.start()
        try:
            yield True
        finally:
            done.set()
            keeper.join()
            # The next holder does not know when the last write was, so the gap between writes is waited out here.
            rested = self._wrote_at + timedelta(seconds=self._settings.bot_write_seconds) if self._wrote_at else now()
            with suppress(Unavailable):
                self._move(rested)

    def before_write(self) -> None:
        """Make sure of the lease, and of a whole term in which the write can land."""
        if not self._move(self._term()):
            raise LeaseLost
        self._wrote_at = now()

    def _take(self) -> bool:
        with self._ctx.database.read() as connection:
            if tracker_outbox.holder(connection, self._tracker) not in (None, self._name):
                return False
        with self._ctx.database.write() as connection:
            return tracker_outbox.take_lease(connection, self._tracker, self._name, self._term())

    def _keep(self, done: threading.Event) -> None:
        while not done.wait(self._settings.bot_lease_seconds / 4):
            with suppress(Unavailable):
                self._move(self._term())

    def _move(self, until: datetime) -> bool:
        with self._ctx.database.write() as connection:
            return tracker_outbox.move_lease(connection, self._tracker, self._name, until)

    def _term(self) -> datetime:
        return now() + timedelta(seconds=self._settings.bot_lease_seconds)
