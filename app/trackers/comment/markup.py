"""A comment, before it has a format. Every string in it is text: only the structure becomes markup."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Span:
    """Words on one line. With a `url` they are a link, and the caller vouches for the address."""

    text: str
    code: bool = False
    url: str | None = None


@dataclass(frozen=True)
class Heading:
    """A section's title. Level 1 is the whole text's."""

    spans: tuple[Span, ...]
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    """A line of spans, after a `lead` in bold."""

    spans: tuple[Span, ...] = ()
    lead: tuple[Span, ...] = ()


@dataclass(frozen=True)
class Bullets:
    """A list."""

    items: tuple[tuple[Span, ...], ...]


@dataclass(frozen=True)
class Listing:
    """Lines shown as they are."""

    text: str
    language: Literal["text", "diff", "c", "sh"] = "text"


@dataclass(frozen=True)
class Folded:
    """Further blocks, for the reader to open. A format that cannot fold leaves them out, to stay short."""

    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class Footer:
    """Small print."""

    spans: tuple[Span, ...]


Block = Heading | Paragraph | Bullets | Listing | Folded | Footer


def clip(text: str, limit: int) -> str:
    """`text`, cut to at most `limit` characters."""
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def prose(text: str, limit: int = 900) -> tuple[Span, ...]:
    """The classifiers' prose, where `code` stands between backticks, as spans."""
    parts = re.split(r"`([^`]+)`", clip(text, limit))
    return tuple(Span(part, code=index % 2 == 1) for index, part in enumerate(parts) if part)
