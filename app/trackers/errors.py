"""How talking to a tracker goes wrong, sorted by what the caller should do next."""


class TrackerError(Exception):
    """The tracker refused, and asking again will not help until someone changes something."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Unavailable(TrackerError):
    """The tracker is down or slow. A write may have gone through all the same."""


class RateLimited(Unavailable):
    """The tracker wants no request from this account for `wait` seconds; None where it does not say how long."""

    def __init__(self, message: str, status: int, wait: float | None) -> None:
        super().__init__(message, status)
        self.wait = wait


class NotFound(TrackerError):
    """The thing does not exist, or the token may not see it: trackers do not say which."""


class Gone(TrackerError):
    """The issue was deleted or moved to another repository."""


class BadSignature(Exception):
    """A delivery cannot be shown to come from the tracker."""


class BadEvent(Exception):
    """A correctly signed delivery is not shaped like an event."""
