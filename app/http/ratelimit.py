"""A token bucket for each client address, kept in this process's memory."""

import ipaddress
import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from functools import lru_cache

from app.http.problems import Problem
from app.http.settings import Rate

MAX_CLIENTS = 50_000


@lru_cache(maxsize=1024)
def client_key(address: str) -> str:
    """What counts as one client. A home or a server gets a whole IPv6 /64, so that is one."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))


class RateLimiter:
    """Allows a burst of the whole rate, then refills evenly. For one thread at a time."""

    def __init__(self, rate: Rate, clock: Callable[[], float] = time.monotonic) -> None:
        self._capacity = rate.requests
        self._refill = rate.requests / rate.seconds
        self._clock = clock
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def take(self, client: str, cost: float = 1.0) -> float:
        """Spend `cost` and return 0, or spend nothing and return the seconds until the client can afford it."""
        now = self._clock()
        left, then = self._buckets.pop(client, (self._capacity, now))
        left = min(self._capacity, left + (now - then) * self._refill)
        affordable = left >= cost
        self._buckets[client] = (left - cost if affordable else left, now)
        if len(self._buckets) > MAX_CLIENTS:
            self._buckets.popitem(last=False)
        return 0.0 if affordable else (cost - left) / self._refill


class StorageBudget:
    """The bytes that each client may store, counted unpacked. Services spend it from their threads."""

    def __init__(self, daily_mib: int) -> None:
        self._daily_mib = daily_mib
        self._limiter = RateLimiter(Rate(daily_mib << 20, 86400))
        self._lock = threading.Lock()

    def spend(self, client: str, size: int) -> None:
        """Count `size` bytes, or refuse them."""
        with self._lock:
            wait = math.ceil(self._limiter.take(client, size))
        if wait:
            detail = f"One address may store {self._daily_mib} MiB a day. Send a shorter part, or use a token."
            raise Problem(429, detail, headers={"Retry-After": str(wait)})
