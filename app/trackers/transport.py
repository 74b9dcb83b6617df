"""HTTP to one tracker: stays on its hosts, paces writes, bounds replies, and turns refusals into typed errors."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from json import loads
from typing import Any

import httpx

from app import __version__
from app.trackers.errors import Gone, NotFound, RateLimited, TrackerError, Unavailable

USER_AGENT = f"cltriage/{__version__}"
MAX_COMMENT_PAGES = 30
_TIMEOUT = 20.0
_MAX_REPLY_BYTES = 64 << 20
_MAX_REDIRECTS = 5
_LONGEST_WAIT = 24 * 3600


@dataclass(frozen=True)
class Reply:
    """A whole reply."""

    status: int
    headers: Mapping[str, str]
    body: bytes
    next_page: str | None

    def json(self) -> Any:
        """The body, decoded."""
        try:
            return loads(self.body)
        except ValueError:
            raise Unavailable("The tracker's reply is not JSON. Is its address right?", self.status) from None


class Transport:
    """Sends one request at a time to the origin of `base_url`. `before_write` may raise to call a write off."""

    def __init__(self, base_url: str, write_seconds: float, before_write: Callable[[], None] | None = None) -> None:
        self._base = httpx.URL(base_url)
        self._write_seconds = write_seconds
        self._before_write = before_write
        self._next_write = 0.0
        # Replies come uncompressed so that counting their bytes bounds memory.
        self._client = httpx.Client(timeout=_TIMEOUT, headers={"user-agent": USER_AGENT, "accept-encoding": "identity"})

    def close(self) -> None:
        """Drop the connections."""
        self._client.close()

    def read(
        self,
        url: str,
        headers: Mapping[str, str],
        limit: int = _MAX_REPLY_BYTES,
        trusts: Callable[[httpx.URL], bool] | None = None,
    ) -> Reply:
        """GET. `trusts` replaces the rule that every hop stays on the API's origin: pass no credentials with it."""
        return self._follow("GET", url, headers, None, limit, trusts)

    def post(self, url: str, headers: Mapping[str, str]) -> Reply:
        """A POST that changes nothing that anyone sees, such as signing in."""
        return self._follow("POST", url, headers, None, _MAX_REPLY_BYTES, None)

    def write(self, method: str, url: str, headers: Mapping[str, str], data: object = None) -> Reply:
        """A request that changes the tracker."""
        time.sleep(max(0.0, self._next_write - time.monotonic()))
        if self._before_write:
            self._before_write()
        try:
            return self._follow(method, url, headers, data, _MAX_REPLY_BYTES, None)
        finally:
            self._next_write = time.monotonic() + self._write_seconds

    def _follow(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        data: object,
        limit: int,
        trusts: Callable[[httpx.URL], bool] | None,
    ) -> Reply:
        """Follow redirects by hand: httpx would turn a redirected POST into a GET, and go to any host."""
        deadline = time.monotonic() + _TIMEOUT
        try:
            target = httpx.URL(url)
            for _ in range(_MAX_REDIRECTS):
                if not (trusts(target) if trusts else same_origin(target, self._base)):
                    raise TrackerError(f"The tracker pointed to {target.host}, which is not one of its own hosts.")
                with self._client.stream(method, target, headers=headers, json=data) as response:
                    if not response.has_redirect_location:
                        return _checked(f"{method} {target.path}", _whole(response, limit, deadline))
                    target = target.join(response.headers["location"])
        except httpx.InvalidURL:
            raise TrackerError("The tracker gave an address that is not valid.") from None
        except httpx.HTTPError as error:
            raise Unavailable(f"{self._base.host} did not answer ({type(error).__name__}).") from None
        raise TrackerError("The tracker redirected too many times.")


def same_origin(one: httpx.URL, other: httpx.URL) -> bool:
    """Whether two addresses share scheme, host and port."""
    return (one.scheme, one.host, one.port) == (other.scheme, other.host, other.port)


@contextlib.contextmanager
def tolerating(*statuses: int) -> Iterator[None]:
    """Go on after a refusal with one of these statuses. A rate limit is never tolerated, though it may be a 403."""
    try:
        yield
    except TrackerError as error:
        if isinstance(error, Unavailable) or error.status not in statuses:
            raise


def _whole(response: httpx.Response, limit: int, deadline: float) -> Reply:
    body = bytearray()
    for chunk in response.iter_raw():
        body += chunk
        if len(body) > limit:
            raise TrackerError(f"The tracker sent more than {limit:,} bytes.")
        if time.monotonic() > deadline:
            raise Unavailable(f"The tracker took more than {_TIMEOUT:.0f} seconds to answer.")
    return Reply(response.status_code, response.headers, bytes(body), response.links.get("next", {}).get("url"))


def _checked(request: str, reply: Reply) -> Reply:
    status = reply.status
    if status < 300:
        return reply
    reason = _reason(reply)
    message = f"{request} got {status}{f': {reason}' if reason else ''}"
    wait = _wait(reply.headers)
    if status == 429 or (status == 403 and (wait is not None or "rate limit" in reason.lower())):
        raise RateLimited(message, status, wait)
    if status == 503 and wait is not None:
        raise RateLimited(message, status, wait)
    if status >= 500 or status == 408:
        raise Unavailable(message, status)
    if needed := reply.headers.get("x-accepted-github-permissions"):
        message += f" (needs {needed})"
    raise {404: NotFound, 410: Gone}.get(status, TrackerError)(message, status)


def _reason(reply: Reply) -> str:
    try:
        data = loads(reply.body)
        return str(data.get("message") or data.get("error") or "")[:300]
    except (ValueError, AttributeError):
        return ""


def _wait(headers: Mapping[str, str]) -> float | None:
    """The seconds that the tracker asks for, if it says."""
    try:
        if after := headers.get("retry-after"):
            seconds = float(after) if after[0].isdigit() else parsedate_to_datetime(after).timestamp() - time.time()
        elif headers.get("x-ratelimit-remaining") == "0":
            seconds = int(headers["x-ratelimit-reset"]) - time.time()
        else:
            return None
    except (ValueError, KeyError):
        return None
    return min(max(seconds, 1), _LONGEST_WAIT)
