"""Waiting out outages and rate limits."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from app.trackers.errors import RateLimited, Unavailable

T = TypeVar("T")
_ATTEMPTS = 5
_LEAST_LIMITED_WAIT = 60
_LONGEST_BACKOFF = 3600


def seconds_to_wait(error: Exception, failures: int, first: float) -> float:
    """As long as the tracker asks; else `first` seconds, or a minute for a rate limit, doubled for each failure."""
    if isinstance(error, RateLimited) and error.wait is not None:
        return error.wait
    return float(
        min((_LEAST_LIMITED_WAIT if isinstance(error, RateLimited) else first) * 2**failures, _LONGEST_BACKOFF)
    )


@dataclass(frozen=True)
class Retry:
    """For commands, which have no outbox: sleeps and calls again. What it calls must be safe to repeat."""

    first_wait: float
    longest_wait: float
    tell: Callable[[str], None]

    def __call__(self, work: Callable[[], T]) -> T:
        for failures in range(_ATTEMPTS - 1):
            try:
                return work()
            except Unavailable as error:
                wait = seconds_to_wait(error, failures, self.first_wait)
                if wait > self.longest_wait:
                    raise
                self.tell(f"Trying again in {wait:.0f} s: {error}")
                time.sleep(wait)
        return work()
