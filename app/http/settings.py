"""Settings of the HTTP server."""

import ipaddress
import re
from dataclasses import dataclass

from app.settings import SettingsError

_RATE = re.compile(r"([1-9][0-9]{0,8}) *(?:/ *(second|minute|hour|day))?")
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}


@dataclass(frozen=True)
class Rate:
    """So many requests in so many seconds."""

    requests: int
    seconds: int


@dataclass(frozen=True)
class HttpSettings:
    """Who may ask how often, and whose word is taken for a client's address."""

    rate_limit: str = "120/minute"
    """Writes that one address may send without a token, by second, minute, hour or day; or `off`.
    It may read ten times as often."""
    trusted_proxies: tuple[str, ...] = ()
    """Addresses or networks of the reverse proxies whose `X-Forwarded-For` and `X-Forwarded-Proto` are believed."""
    daily_mib: int = 50
    """How many MiB of reports one address may store a day without a token. 0, or no rate limit, lifts the limit."""

    def __post_init__(self) -> None:
        self.rate()
        for proxy in self.trusted_proxies:
            try:
                ipaddress.ip_network(proxy)
            except ValueError:
                raise SettingsError(
                    f"CLTRIAGE_TRUSTED_PROXIES takes addresses and networks, such as 127.0.0.1 or 10.0.0.0/8, "
                    f"not {proxy!r}."
                ) from None

    def rate(self) -> Rate | None:
        """The rate limit, or None when it is off."""
        text = self.rate_limit.lower()
        if text in ("off", "0", "false", "no"):
            return None
        if match := _RATE.fullmatch(text):
            return Rate(int(match[1]), _SECONDS[match[2] or "minute"])
        raise SettingsError(f"CLTRIAGE_RATE_LIMIT must be off or a rate such as 120/minute, not {self.rate_limit!r}.")
