"""The deciding lines of an issue's reports, as words for search. Equal lines share a row that counts them."""

from collections.abc import Mapping
from functools import cache

from sqlalchemy import Connection, Insert, bindparam, select

from app.store.database import upsert
from app.store.schema.core import issue_lines


def add(connection: Connection, issue_id: int, numbers: Mapping[str, int]) -> None:
    """Add signed numbers of reports to an issue's lines. A line that no report has any more is deleted."""
    rows = [{"issue_id": issue_id, "words": words, "reports": number} for words, number in numbers.items() if number]
    if rows:
        connection.execute(_add(connection.dialect.name), rows)
    if gone := [{"line": words} for words, number in numbers.items() if number < 0]:
        unused = (
            issue_lines.c.issue_id == issue_id,
            issue_lines.c.words == bindparam("line"),
            issue_lines.c.reports == 0,
        )
        connection.execute(issue_lines.delete().where(*unused), gone)


@cache
def _add(dialect: str) -> Insert:
    insert = upsert(dialect, issue_lines)
    total = issue_lines.c.reports + insert.excluded.reports
    return insert.on_conflict_do_update(index_elements=["issue_id", "words"], set_={"reports": total})


def of_issue(connection: Connection, issue_id: int) -> dict[str, int]:
    """Each of an issue's lines, with its number of reports."""
    query = select(issue_lines.c.words, issue_lines.c.reports).where(issue_lines.c.issue_id == issue_id)
    return {row.words: row.reports for row in connection.execute(query)}
