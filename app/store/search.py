"""Full-text search over issues. Text is cut into words here, so both databases agree and no query is ever syntax."""

import re
import unicodedata
from collections.abc import Iterable

from sqlalchemy import ColumnElement, Connection, Integer, column, select, table, text

from app.store.database import upsert
from app.store.issues import FIRST_PRIVATE_ID
from app.store.schema.core import issue_words, issues

NEWEST = 200
"""A search ranks this many of the newest matches."""

_WORD = re.compile(r"\d+(?:\.\d+)+|[^\W_]+")
# A path, a line number, a time or an address: what differs between two machines that print one message.
_LOCAL = re.compile(r"[/\\]|:\d|\(\d+[,)]|0x[0-9a-f]{6}|\.cl\b", re.IGNORECASE)
_LINE = re.compile(r"\bline \d+")
_SHORTEST_MESSAGE = 2
_LONGEST_WORD = 40
_MOST_WORDS = 1000
_MOST_QUERY_WORDS = 16
_fts = table("issue_search", column("rowid", Integer))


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


def matching(connection: Connection, query: str, private: bool, filters: list[ColumnElement[bool]]) -> list[int]:
    """The newest issues that pass `filters` and have every word; else words that begin so; else a message's words."""
    wanted = words([query])[:_MOST_QUERY_WORDS]
    attempts = [(wanted, False), (wanted, True)]
    message = words(part for part in _LINE.sub(" ", query).split() if not _LOCAL.search(part))[:_MOST_QUERY_WORDS]
    if message != wanted and len(message) >= _SHORTEST_MESSAGE:
        attempts.append((message, False))
    for asked, prefixes in attempts:
        if asked and (found := _matching(connection, asked, prefixes, private, filters)):
            return found
    return []


def _matching(
    connection: Connection, wanted: list[str], prefixes: bool, private: bool, filters: list[ColumnElement[bool]]
) -> list[int]:
    if connection.dialect.name == "sqlite":
        source, found_id = _fts, _fts.c.rowid
        asked = " ".join(f'"{word}"{"*" * prefixes}' for word in wanted)
        match = text("issue_search MATCH :asked")
    else:
        source, found_id = issue_words, issue_words.c.issue_id
        asked = " & ".join(f"'{word}'{':*' * prefixes}" for word in wanted)
        match = text("array_to_tsvector(string_to_array(words, ' ')) @@ CAST(:asked AS tsquery)")
    member = issues.alias("member")
    query = (
        select(issues.c.id)
        .join_from(source, member, member.c.id == found_id)
        .join(issues, issues.c.id == member.c.root_id)
        .where(match.bindparams(asked=asked), *filters)
        .where(found_id >= FIRST_PRIVATE_ID if private else found_id < FIRST_PRIVATE_ID)
        .order_by(found_id.desc())
        .limit(NEWEST)
    )
    return list(connection.scalars(query))
