"""Finds the GPUs that a report names, and their architectures, from the table in `cards.toml`."""

import functools
import re
import tomllib
from collections.abc import Iterable, Iterator
from importlib import resources
from itertools import islice

from worker.model import Card

_ENDS = 32 << 10
"""Of a long paste, only this much of each end is searched."""
_MAX_LINES = 50
_TRADEMARK = re.compile(r"\((?:R|TM)\)|[®™]", re.IGNORECASE)
_MAY_NAME_CARD = re.compile(
    r"gfx|sm_|rx ?\d|[gr]tx|amd|radeon|intel|iris|\barc|nvidia|geforce|tesla|quadro|graphics|device|gpu"
)
_OWN_NAMES = {"amd-rocm": r"(?<![a-z0-9])gfx\d{2,3}[\da-f](?![a-z0-9])", "nvidia": r"\bsm_\d{2,3}\b"}


def cards_in(texts: Iterable[str | None]) -> list[Card]:
    """For each vendor, the first card that these texts name."""
    found: dict[str, Card] = {}
    for text in filter(None, texts):
        ends = text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]}\n{text[-_ENDS:]}"
        lines = (line[:500] for line in ends.splitlines() if _MAY_NAME_CARD.search(line.lower()))
        for line in islice(lines, _MAX_LINES):
            for card in _cards_on(" ".join(_TRADEMARK.sub(" ", line).split())):
                found.setdefault(card.driver, card)
    return list(found.values())


def _cards_on(line: str) -> Iterator[Card]:
    """An architecture's own name comes first, and then the table in its order."""
    for driver, pattern in _OWN_NAMES.items():
        if match := re.search(pattern, line):
            yield Card(match[0], driver, match[0])
    for driver, architecture, names in _table():
        if match := names.search(line):
            yield Card(match[0], driver, architecture)


@functools.cache
def _table() -> list[tuple[str, str, re.Pattern[str]]]:
    """A name does not count as part of a path, or as the start of a longer number."""
    table = tomllib.loads(resources.files("worker.plan").joinpath("cards.toml").read_text(encoding="utf-8"))
    return [
        (
            driver,
            architecture,
            re.compile(rf"(?<![\w/\\])(?:{names})(?!\d|[/\\]\w|\.[a-z]| (?:bytes|packets))", re.IGNORECASE),
        )
        for driver, cards in table.items()
        for architecture, names in cards.items()
    ]
