"""The broker's URL: checked, put in the form that Celery takes, and shown without its password."""

import importlib.util
from urllib.parse import urlsplit

from app.settings import SettingsError

_SCHEMES = {"redis": "redis", "rediss": "rediss", "valkey": "redis", "valkeys": "rediss"}
_FORM = "CLTRIAGE_BROKER_URL must look like redis://:PASSWORD@HOST:6379/0 (or valkey://, rediss://, valkeys://)"


def redis_url(url: str) -> str:
    """The URL under the scheme that Celery knows. Valkey speaks the same protocol as Redis."""
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in _SCHEMES and parts.hostname and parts.port != 0 and int(parts.path[1:] or 0) >= 0
    except ValueError:
        usable = False
    if not usable:
        raise SettingsError(f"{_FORM}, with any of / ? # @ in the password percent-encoded.")
    return parts._replace(scheme=_SCHEMES[parts.scheme]).geturl()


def shown(url: str) -> str:
    """The broker's host and port, for messages."""
    return urlsplit(url).netloc.rpartition("@")[2]


def require(url: str) -> None:
    """Raise SettingsError unless the URL is well formed and Celery is installed."""
    redis_url(url)
    if not (importlib.util.find_spec("celery") and importlib.util.find_spec("redis")):
        raise SettingsError("CLTRIAGE_BROKER_URL needs Celery: pip install 'cltriage[celery]'.")
    import redis

    try:
        redis.ConnectionPool.from_url(redis_url(url)).make_connection()  # Nothing is connected yet.
    except (TypeError, ValueError, redis.RedisError) as error:
        raise SettingsError(f"CLTRIAGE_BROKER_URL has an option after its ? that cannot be used: {error}") from None


def trouble(error: Exception) -> str:
    """What a broker's error means. Its own words for a missing password are about its protocol."""
    if "already authenticated" in str(error):
        return "it needs a password, as in redis://:PASSWORD@HOST:6379/0."
    return str(error)
