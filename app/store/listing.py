"""The issue list: filters, sorts and keyset paging, at a cost that does not grow with the number of issues."""

from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Connection, Select, exists, literal, select, tuple_

from app.store import search
from app.store.issues import SELECT
from app.store.records import IssueRecord
from app.store.schema.core import issue_counts as counts
from app.store.schema.core import issues

_FEW = 200


@dataclass(frozen=True)
class Selection:
    """Which issues to list, and in what order."""

    order: str
    """A column; its largest values come first."""
    words: str | None = None
    among: dict[str, list[str | None]] = field(default_factory=dict)
    """By column, the values that it may have."""
    counted: dict[str, str] = field(default_factory=dict)
    """By dimension, a value that at least one of the issue's reports has."""


def page(
    connection: Connection, selection: Selection, *, private: bool, after: tuple[int, int] | None, limit: int
) -> list[IssueRecord]:
    """The public or the private issues that follow `after`, which is the stored sort value and id of the last one."""
    filters, sources = _filters(selection)
    if selection.words:
        few: list[int] | None = search.matching(connection, selection.words, private, filters)
    else:
        few = _few(connection, sources)
    if few is None:
        query = SELECT.where(issues.c.private == private, *filters)
    else:
        # Only the ids may be indexable here, or SQLite would walk a whole index to save sorting a few rows.
        rows = connection.execute(select(issues.c.id, issues.c.private, *filters).where(issues.c.id.in_(few)))
        query = SELECT.where(issues.c.id.in_([row[0] for row in rows.all() if row[1] == private and all(row[2:])]))
    order = issues.c[selection.order]
    if after:
        query = query.where(tuple_(order, issues.c.id) < tuple_(*(literal(part, BigInteger) for part in after)))
    query = query.order_by(order.desc(), issues.c.id.desc()).limit(limit)
    return [IssueRecord(*row) for row in connection.execute(query).all()]


def _filters(selection: Selection) -> tuple[list[ColumnElement[bool]], list[Select[Any]]]:
    """The conditions on an issue, and queries that each find from an index the issues that meet one."""
    filters: list[ColumnElement[bool]] = [issues.c.report_count != 0]
    sources = []
    for name, allowed in selection.among.items():
        column = issues.c[name]
        filters.append(column.is_(None) if allowed == [None] else column.in_(allowed))
        if "open" not in allowed:  # Most issues are.
            sources.append(select(issues.c.id).where(filters[-1]))
    for dimension, value in selection.counted.items():
        counted = (counts.c.dimension == dimension, counts.c.value == value)
        filters.append(exists().where(counts.c.issue_id == issues.c.id, *counted))
        sources.append(select(counts.c.issue_id).where(*counted))
    return filters, sources


def _few(connection: Connection, sources: list[Select[Any]]) -> list[int] | None:
    """All the issues that meet a rare condition. Where each is common, walking in order soon fills a page."""
    for source in sources:
        found = list(connection.scalars(source.limit(_FEW)))
        if len(found) < _FEW:
            return found
    return None
