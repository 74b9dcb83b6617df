"""Keep from a reader the remedies that cannot work on their system. The rules are in exclusions.toml."""

from collections.abc import Mapping
from functools import cache

from app.classifiers.model import Remedy
from app.classifiers.rules.family import Conditions
from app.classifiers.rules.loader import CatalogError, read_conditions
from app.classifiers.text.patterns import Pattern
from app.classifiers.text.tables import Table, read_data


def is_excluded(remedy: Remedy, facts: Mapping[str, str]) -> bool:
    """Whether the remedy offers something that a report with these facts is never offered."""
    text = f"{remedy.title}\n{remedy.detail}\n`{remedy.command or ''}`"
    return any(conditions.hold(facts) and offers.matches(text) for conditions, offers in _exclusions())


@cache
def _exclusions() -> list[tuple[Conditions, Pattern]]:
    tables = Table(read_data("advice/exclusions"), "exclusions.toml", CatalogError).tables("never")
    return [(read_conditions(table, trusted=True), Pattern(table.text("offers"))) for table in tables]
