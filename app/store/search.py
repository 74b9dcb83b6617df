"""Full-text search over issues. Text is cut into words here, so both databases agree and no query is ever syntax."""

import re
import unicodedata
from collections.abc import Iterable

from sqlalchemy import BigInteger, ColumnElement, Connection, Integer, Table, column, literal, select, table, text

from app.store.database import upsert
from app.store.issues import FIRST_PRIVATE_ID
from app.store.schema.core import issue_lines, issue_words, issues

NEWEST = 200
"""A search ranks this many of the newest matches."""

_WORD = re.compile(r"\d+(?:\.\d+)+|[^\W_]+")
# A path, a line number, a time or an address: what differs between two machines that print one message.
_LOCAL = re.compile(r"[/\\]|:\d|\(\d+[,)]|0x[0-9a-f]{6}|\.cl\b", re.IGNORECASE)
_LINE = re.compile(r"\bline \d+")
# The same, but for a file's own name. Drivers name the main source file at random.
_PLACE = re.compile(r"(?<!\S)\S*(?:\.cl\b|[/\\])|:\d+|\(\d+(?:,\d+)?\)|\b0x[0-9a-f]{6,}|\bline \d+", re.IGNORECASE)
_SHORTEST_MESSAGE = 2
_LONGEST_WORD = 40
_MOST_WORDS = 1000
_MOST_QUERY_WORDS = 16
_MOST_LINE_CHARACTERS = 600
"""In UTF-8 this still fits an entry of a PostgreSQL index."""
_SQLITE_INDEXES = {issue_words: "issue_search", issue_lines: "issue_search_lines"}


def words(texts: Iterable[str | None]) -> list[str]:
    """The distinct words of these texts, without case or accents. A version such as 22.3.6 is one word."""
    joined = " ".join(filter(None, texts)).casefold()
    if not joined.isascii():
        joined = "".join(c for c in unicodedata.normalize("NFKD", joined).lower() if not unicodedata.combining(c))
    return list(dict.fromkeys(word[:_LONGEST_WORD].replace(".", "·") for word in _WORD.findall(joined)))


def replace(connection: Connection, issue_id: int, texts: Iterable[str | None]) -> None:
    """Let an issue be found by the words of these texts and no others."""
    found = " ".join(words(texts)[:_MOST_WORDS])
    insert = upsert(connection.dialect.name, issue_words).values(issue_id=issue_id, words=found)
    connection.execute(insert.on_conflict_do_update(index_elements=["issue_id"], set_={"words": found}))


def line_words(line: str) -> list[str]:
    """The words of a log's line, without the folders, line numbers and addresses that differ between machines."""
    return words([_PLACE.sub(" ", line)]) or words([line])


def stored_line(line: str) -> str | None:
    """A deciding line, as it is counted and indexed."""
    return " ".join(line_words(line))[:_MOST_LINE_CHARACTERS].strip() or None


def matching(
    connection: Connection, query: str, line: str, private: bool, filters: list[ColumnElement[bool]]
) -> list[int]:
    """The newest issues that pass `filters` and have every word; else words that begin so; else a message's words.

    `line` is the query's deciding line, or the query again. It is compared with the reports' deciding lines.
    """
    wanted, of_line = words([query]), line_words(line)
    if len(of_line) < _SHORTEST_MESSAGE:
        of_line = wanted
    attempts = [(wanted, of_line, False), (wanted, of_line, True)]
    message = words(part for part in _LINE.sub(" ", line).split() if not _LOCAL.search(part))
    if message != wanted and len(message) >= _SHORTEST_MESSAGE:
        attempts.append((message, message, False))
    for in_issues, in_lines, prefixes in attempts if wanted else ():
        found = _matching(connection, issue_words, in_issues, prefixes, private, filters)
        if found := found + _matching(connection, issue_lines, in_lines, prefixes, private, filters):
            return found
    return []


def _matching(
    connection: Connection,
    source: Table,
    wanted: list[str],
    prefixes: bool,
    private: bool,
    filters: list[ColumnElement[bool]],
) -> list[int]:
    [row_id], member = source.primary_key, issues.alias("member")
    query = select(issues.c.id)
    if connection.dialect.name == "sqlite":
        index = table(_SQLITE_INDEXES[source], column("rowid", Integer))
        query, newest = query.join_from(index, source, row_id == index.c.rowid), index.c.rowid
        asked = " ".join(f'"{word}"{"*" * prefixes}' for word in wanted[:_MOST_QUERY_WORDS])
        match = text(f"{index.name} MATCH :asked")
    else:
        query, newest = query.select_from(source), row_id
        asked = " & ".join(f"'{word}'{':*' * prefixes}" for word in wanted[:_MOST_QUERY_WORDS])
        match = text("array_to_tsvector(string_to_array(words, ' ')) @@ CAST(:asked AS tsquery)")
    # SQLite must start from the full-text index, so the other tables get no condition that an index could serve.
    issue_id = newest if source is issue_words else source.c.issue_id + literal(0, BigInteger)
    query = (
        query.join(member, member.c.id == source.c.issue_id)
        .join(issues, issues.c.id == member.c.root_id)
        .where(match.bindparams(asked=asked), *filters)
        .where(issue_id >= FIRST_PRIVATE_ID if private else issue_id < FIRST_PRIVATE_ID)
        .order_by(newest.desc())
        .limit(NEWEST)
    )
    return list(connection.scalars(query))
