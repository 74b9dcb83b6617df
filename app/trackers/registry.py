"""The trackers by name. Each is imported on first use: a site without a bot does not pay for an HTTP client."""

from collections.abc import Callable, Mapping
from typing import get_args

from app.trackers.model import Event, Tracker, TrackerName
from app.trackers.settings import TrackerSettings

TRACKERS: tuple[TrackerName, ...] = get_args(TrackerName)


def receive(name: TrackerName, headers: Mapping[str, str], body: bytes, secret: str) -> Event | None:
    """Verify and parse a delivery. None for an event that the bot has no use for."""
    if name == "github":
        from app.trackers.github.events import receive
    else:
        from app.trackers.gitlab.events import receive
    return receive(headers, body, secret)


def connect(name: TrackerName, settings: TrackerSettings, before_write: Callable[[], None] | None = None) -> Tracker:
    """A client for one thread's use. `before_write` may raise to call a write off."""
    if name == "github":
        from app.trackers.github.tracker import GitHub

        return GitHub(settings, before_write)
    from app.trackers.gitlab.tracker import GitLab

    return GitLab(settings, before_write)
