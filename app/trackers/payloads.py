"""Reading a webhook's JSON without trusting its shape."""

import hashlib
import json
import re
from typing import Any, TypeVar

from app.trackers.errors import BadEvent

T = TypeVar("T")
_REPOSITORY = re.compile(r"[\w.+-]+(?:/[\w.+-]+)+", re.ASCII)


def load(text: bytes | str) -> dict[str, Any]:
    """A JSON object."""
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        raise BadEvent("The body is not JSON.") from None
    if not isinstance(data, dict):
        raise BadEvent("The body is not a JSON object.")
    return data


def optional(data: Any, path: str, kind: type[T]) -> T | None:
    """The value at a dotted path, if it is there and of this type."""
    for key in path.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    return data if type(data) is kind else None


def identifier(data: Any, path: str) -> int:
    """An id or an issue number."""
    value = optional(data, path, int)
    if value is None or not 0 < value < 2**63:
        raise BadEvent(f"The event has no valid {path}.")
    return value


def repository_name(data: Any, path: str) -> str:
    """A name such as owner/name."""
    name = optional(data, path, str) or ""
    if len(name) > 255 or not _REPOSITORY.fullmatch(name):
        raise BadEvent(f"The event has no valid {path}.")
    return name


def delivery_id(header: str | None, body: bytes) -> str:
    """The tracker's id for a delivery or, where it sends none, a digest that is the same for a repeat."""
    return header if header and len(header) <= 100 and header.isprintable() else hashlib.sha256(body).hexdigest()
