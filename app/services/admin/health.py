"""The store's state, for readiness, metrics and `cltriage doctor`."""

from dataclasses import dataclass

from app.classifiers import RULES_VERSION
from app.services.context import Context
from app.store import issues, migrate, reports


@dataclass(frozen=True, slots=True)
class DatabaseHealth:
    """A database that answers."""

    kind: str
    location: str
    """For the operator only."""
    schema: str | None
    current: bool


@dataclass(frozen=True, slots=True)
class Totals:
    """Public issues by state, and the reports in them. Private reports add to no count."""

    issues: dict[str, int]
    reports: int


def database(ctx: Context) -> DatabaseHealth:
    """Raises `Unavailable` unless the database answers."""
    with ctx.database.read() as connection:
        schema = migrate.revision(connection)
    return DatabaseHealth(ctx.database.dialect, ctx.database.location, schema, schema == migrate.revisions()[-1])


def stale_reports(ctx: Context) -> int:
    """How many reports hold a diagnosis from another version's rules."""
    with ctx.database.read() as connection:
        return reports.count_stale(connection, RULES_VERSION)


def totals(ctx: Context) -> Totals:
    """Counted from the issues; the reports are not scanned."""
    with ctx.database.read() as connection:
        found = issues.totals(connection)
    return Totals({state: pair[0] for state, pair in found.items()}, sum(pair[1] for pair in found.values()))
