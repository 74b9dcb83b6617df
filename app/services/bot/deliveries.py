"""What maintainers and operators see of the bot: its outbox, and whether it is set up."""

from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, cast, get_args

from sqlalchemy import Connection

from app.services.access import Caller, require_maintainer
from app.services.bot import webhooks
from app.services.context import Context
from app.services.errors import NotFound
from app.settings import variable
from app.store import tracker_outbox, tracker_threads
from app.store.records import is_id
from app.store.tracker_outbox import Entry
from app.trackers import registry
from app.trackers.errors import TrackerError
from app.trackers.model import TrackerName
from app.trackers.settings import TrackerSettings

DeliveryState = Literal["waiting", "retrying", "failed", "dry-run"]
_LISTED = 200


@dataclass(frozen=True, slots=True)
class Delivery:
    """An issue on a tracker whose comment is not up to date yet."""

    id: int
    state: DeliveryState
    tracker: str
    repository: str
    number: int
    url: str | None
    events: list[str]
    """The names of its events that are not handled yet."""
    attempts: int
    error: str | None
    next_attempt: datetime | None
    body: str | None
    """The comment in the outbox, or the one that a dry run would post."""
    updated_at: datetime


def deliveries(ctx: Context, caller: Caller, state: DeliveryState | None = None) -> list[Delivery]:
    """The outbox: failures first, then the newest."""
    require_maintainer(caller)
    with ctx.database.snapshot() as connection:
        return [_view(connection, entry) for entry in tracker_outbox.latest(connection, state, _LISTED)]


def retry_delivery(ctx: Context, caller: Caller, delivery_id: int) -> Delivery:
    """Try a delivery again now or, during a pause that the tracker asked for, when that ends."""
    require_maintainer(caller)
    with ctx.database.write() as connection:
        if is_id(delivery_id) and tracker_outbox.get(connection, delivery_id):
            webhooks.wake(ctx, connection, [delivery_id])
            return _view(connection, cast(Entry, tracker_outbox.get(connection, delivery_id)))
    raise NotFound("There is no such delivery. It may have gone through meanwhile.")


def counts(ctx: Context) -> dict[str, int]:
    """How many deliveries are in each state."""
    with ctx.database.read() as connection:
        return dict.fromkeys(get_args(DeliveryState), 0) | tracker_outbox.counts(connection)


def check(ctx: Context) -> list[tuple[str, bool, str]]:
    """For each tracker that is at least partly set up: its name, whether it works, and the detail."""
    settings = ctx.configured(TrackerSettings)
    begun = [n for n in registry.TRACKERS if settings.secret(n) or settings.allowed(n) or settings.has_credentials(n)]
    results: list[tuple[str, bool, str]] = [(name, *_check(settings, name)) for name in begun]
    if failed := counts(ctx)["failed"]:
        results.append(
            ("deliveries", False, f"{failed} failed. See why, and retry, at {ctx.settings.link('/deliveries')}")
        )
    return results


def _check(settings: TrackerSettings, name: TrackerName) -> tuple[bool, str]:
    needs = {
        variable(f"{name}_webhook_secret"): settings.secret(name),
        settings.allow_list(name): settings.allowed(name),
        variable(f"{name}_token"): settings.has_credentials(name),
    }
    if unset := [setting for setting, value in needs.items() if not value]:
        return False, f"Set {' and '.join(unset)}."
    try:
        with closing(registry.connect(name, settings)) as tracker:
            who = tracker.check()
    except TrackerError as error:
        return False, str(error)
    return True, f"{who}; serves {', '.join(settings.allowed(name))}{' (dry run)' if settings.bot_dry_run else ''}"


def _view(connection: Connection, entry: Entry) -> Delivery:
    thread = tracker_threads.get(connection, entry.thread_id)
    return Delivery(
        id=thread.id,
        state=cast(DeliveryState, entry.state),
        tracker=thread.tracker,
        repository=thread.repository,
        number=thread.number,
        url=thread.url,
        events=tracker_outbox.open_events(connection, thread.id),
        attempts=entry.attempts,
        error=entry.error,
        next_attempt=entry.due_at,
        body=entry.body,
        updated_at=entry.updated_at,
    )
