"""Lists that come a page at a time."""

import re
from dataclasses import dataclass
from typing import Generic, TypeVar

from app.services.errors import Invalid

MAX_PAGE = 100
T = TypeVar("T")
_BAD_CURSOR = "This cursor is not one that a list gave out. Start again from the first page."


@dataclass(frozen=True, slots=True)
class Page(Generic[T]):
    """Part of a list. `next` is the cursor of the following page, or None on the last."""

    items: list[T]
    next: str | None = None


def checked_limit(limit: int) -> int:
    """The size of a page."""
    if not 1 <= limit <= MAX_PAGE:
        raise Invalid(f"The limit must be from 1 to {MAX_PAGE}.", "limit")
    return limit


def parse_cursor(cursor: str | None, id_pattern: str) -> tuple[int, str] | None:
    """The sort value and the id of the last item on the page before."""
    if not cursor:
        return None
    match = re.fullmatch(rf"(-?\d{{1,16}})\.({id_pattern})", cursor, re.ASCII)
    if match is None:
        raise Invalid(_BAD_CURSOR, "cursor")
    return int(match[1]), match[2]
