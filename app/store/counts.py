"""Counters of an issue's reports by day, driver and so on. Pages read these and never scan reports."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import NamedTuple

from sqlalchemy import Connection, Insert, bindparam, func, select, union_all

from app.store import lines
from app.store.database import upsert
from app.store.records import ReportRecord
from app.store.schema.core import issue_counts as counts

BREAKDOWNS = ("driver", "driver_version", "device", "version", "os", "project")
TOP = 10
_LINE = "line"
"""The dimension of deciding lines. They are counted like the others, but in a table that search can index."""
Facet = tuple[str, str]


class Breakdown(NamedTuple):
    """An issue's reports by one dimension."""

    top: list[tuple[str, int]]
    known: int
    """How many reports have any value."""


_tops = (
    select(counts.c.dimension, counts.c.value, counts.c.reports, func.sum(counts.c.reports).over().label("known"))
    .where(counts.c.issue_id == bindparam("id"), counts.c.dimension == dimension)
    .order_by(counts.c.reports.desc(), counts.c.value)
    .limit(TOP)
    for dimension in BREAKDOWNS
)
_BREAKDOWNS = union_all(*(select(top.subquery()) for top in _tops))
# One row an issue, since rows cost far more than their bytes.
_SERIES = (
    select(
        counts.c.issue_id,
        func.aggregate_strings(counts.c.value + " " + counts.c.reports.cast(counts.c.value.type), " "),
    )
    .where(counts.c.issue_id.in_(bindparam("ids", expanding=True)))
    .where(counts.c.dimension == bindparam("dimension"), counts.c.value >= bindparam("since"))
    .group_by(counts.c.issue_id)
)


def tally(reports: Iterable[ReportRecord]) -> Counter[Facet]:
    """What these reports add to an issue's counters."""
    facets: Counter[Facet] = Counter()
    for report in reports:
        day = report.created_at.date().isoformat()
        facets.update([("day", day), ("month", day[:7])])
        facets.update((name, value) for name in BREAKDOWNS if (value := getattr(report, name)))
        if report.line_words:
            facets[_LINE, report.line_words] += 1
    return facets


def total(facets: Mapping[Facet, int]) -> int:
    """How many reports were tallied."""
    return sum(number for (dimension, _), number in facets.items() if dimension == "month")


def add(connection: Connection, issue_id: int, facets: Mapping[Facet, int]) -> None:
    """Add signed numbers to an issue's counters. One that reaches zero goes, and its value with it."""
    rows = [
        {"issue_id": issue_id, "dimension": dimension, "value": value, "reports": number}
        for (dimension, value), number in facets.items()
        if number and dimension != _LINE
    ]
    lines.add(connection, issue_id, {value: n for (dimension, value), n in facets.items() if dimension == _LINE})
    if rows:
        connection.execute(_add(connection.dialect.name), rows)
    if min(facets.values(), default=0) < 0:
        connection.execute(counts.delete().where(counts.c.issue_id == issue_id, counts.c.reports == 0))


@cache
def _add(dialect: str) -> Insert:
    insert = upsert(dialect, counts)
    return insert.on_conflict_do_update(
        index_elements=["issue_id", "dimension", "value"], set_={"reports": counts.c.reports + insert.excluded.reports}
    )


def breakdowns(connection: Connection, issue_id: int) -> dict[str, Breakdown]:
    """For each dimension, its most frequent values."""
    found = {dimension: Breakdown([], 0) for dimension in BREAKDOWNS}
    rows = connection.execute(_BREAKDOWNS, {"id": issue_id}).all()
    for dimension, value, number, known in sorted(rows, key=lambda row: (-row.reports, row.value)):
        found[dimension] = Breakdown([*found[dimension].top, (value, number)], int(known))
    return found


def series(
    connection: Connection, issue_ids: Collection[int], dimension: str, periods: list[str]
) -> dict[int, list[int]]:
    """For each issue, its number of reports in each of these days or months, which are in order."""
    found: dict[int, list[int]] = defaultdict(lambda: [0] * len(periods))
    wanted = {"ids": list(issue_ids), "dimension": dimension, "since": periods[0]}
    for issue_id, pairs in connection.execute(_SERIES, wanted).all():
        words = pairs.split()
        numbers = dict(zip(words[::2], words[1::2], strict=True))
        found[issue_id] = [int(numbers.get(period, 0)) for period in periods]
    return found


def of_issue(connection: Connection, issue_id: int) -> Counter[Facet]:
    """All of an issue's counters."""
    query = select(counts.c.dimension, counts.c.value, counts.c.reports).where(counts.c.issue_id == issue_id)
    found = Counter({(dimension, value): number for dimension, value, number in connection.execute(query)})
    return found + Counter({(_LINE, words): number for words, number in lines.of_issue(connection, issue_id).items()})
