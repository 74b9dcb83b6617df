"""The issue list: filters, sorts and keyset paging, at a cost that does not grow with the number of issues."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Select,
    and_,
    exists,
    literal,
    literal_column,
    select,
    tuple_,
)

from app.store import search
from app.store.issues import SELECT, with_fingerprint
from app.store.records import IssueRecord
from app.store.schema.core import issue_counts as counts
from app.store.schema.core import issues

_FEW = 200
# Spelt out, since a partial index is not used for a bound value.
_OF_PROJECT = counts.c.dimension == literal_column("'project'")


@dataclass(frozen=True)
class Selection:
    """Which issues to list, and in what order."""

    order: str
    """A column; its largest values come first."""
    words: str | None = None
    line: str | None = None
    """The deciding line in `words`, if they are a failure."""
    fingerprint: str | None = None
    """The fingerprint of that failure. Its issues match whatever their words."""
    among: dict[str, list[str | None]] = field(default_factory=dict)
    """By column, the values that it may have."""
    counted: dict[str, str] = field(default_factory=dict)
    """By dimension, a value that at least one of the issue's reports has."""
    project: str | None = None
    """Only this project's issues, counted and ranked by its own reports."""


class Listed(NamedTuple):
    """An issue, with the number of its reports that the selection counts."""

    issue: IssueRecord
    reports: int


def page(
    connection: Connection, selection: Selection, *, private: bool, after: tuple[int, int] | None, limit: int
) -> list[Listed]:
    """The public or the private issues that follow `after`, which is the stored sort value and id of the last one."""
    filters, sources = _filters(selection)
    if selection.words:
        few: list[int] | None = _search(connection, selection, private, filters)
    else:
        few = _few(connection, sources)
    if few is None:
        query = SELECT.where(issues.c.private == private, *filters)
    else:
        # Only the ids may be indexable here, or SQLite would walk a whole index to save sorting a few rows.
        rows = connection.execute(select(issues.c.id, issues.c.private, *filters).where(issues.c.id.in_(few)))
        query = SELECT.where(issues.c.id.in_([row[0] for row in rows.all() if row[1] == private and all(row[2:])]))
    number, issue_id = issues.c.report_count, issues.c.id
    if selection.project:
        own = (_OF_PROJECT, counts.c.value == selection.project, counts.c.issue_id == issues.c.id)
        query, number, issue_id = query.join_from(issues, counts, and_(*own)), counts.c.reports, counts.c.issue_id
    order, issue_id = (
        (number, issue_id) if selection.order == "report_count" else (issues.c[selection.order], issues.c.id)
    )
    if after:
        query = query.where(tuple_(order, issue_id) < tuple_(*(literal(part, BigInteger) for part in after)))
    query = query.add_columns(number.label("counted")).order_by(order.desc(), issue_id.desc()).limit(limit)
    return [Listed(IssueRecord(*row[:-1]), row[-1]) for row in connection.execute(query).all()]


def projects(connection: Connection, *, private: bool) -> list[str]:
    """The projects of the most reported public or private issues."""
    largest = select(issues.c.id).where(issues.c.private == private).order_by(issues.c.report_count.desc()).limit(_FEW)
    ids = list(connection.scalars(largest))
    query = select(counts.c.value).where(counts.c.issue_id.in_(ids), counts.c.dimension == "project")
    return list(connection.scalars(query.limit(5 * _FEW)))


def _search(
    connection: Connection, selection: Selection, private: bool, filters: list[ColumnElement[bool]]
) -> list[int]:
    query = selection.words or ""
    found = search.matching(connection, query, selection.line or query, private, filters)
    return found + (with_fingerprint(connection, selection.fingerprint, _FEW) if selection.fingerprint else [])


def _filters(selection: Selection) -> tuple[list[ColumnElement[bool]], list[Select[Any]]]:
    """The conditions on an issue, and queries that each find from an index the issues that meet one."""
    filters: list[ColumnElement[bool]] = [issues.c.report_count != 0]
    sources = []
    for name, allowed in selection.among.items():
        column = issues.c[name]
        filters.append(column.is_(None) if allowed == [None] else column.in_(allowed))
        if "open" not in allowed:  # Most issues are.
            sources.append(select(issues.c.id).where(filters[-1]))
    facet = counts.alias("facet")
    for dimension, value in (selection.counted | ({"project": selection.project} if selection.project else {})).items():
        counted = (facet.c.dimension == dimension, facet.c.value == value)
        filters.append(exists().where(facet.c.issue_id == issues.c.id, *counted))
        sources.append(select(facet.c.issue_id).where(*counted))
    return filters, sources


def _few(connection: Connection, sources: list[Select[Any]]) -> list[int] | None:
    """All the issues that meet a rare condition. Where each is common, walking in order soon fills a page."""
    for source in sources:
        found = list(connection.scalars(source.limit(_FEW)))
        if len(found) < _FEW:
            return found
    return None
