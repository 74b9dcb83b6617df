"""Full-text search over issues. Text is cut into words here, so both databases agree and no query is ever syntax."""

import re
import unicodedata
from collections.abc import Iterable

from sqlalchemy import ColumnElement, Connection, Integer, column, select, table, text

from app.store.database import upsert
from app.store.issues import FIRST_PRIVATE_ID
from app.store.schema import issue_words, issues

NEWEST = 200
"""A search ranks this many of the newest matches."""

_WORD = re.compile(r"\d+(?:\.\d+)+|[^\W_]+")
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
    """The newest issues that pass `filters` and have every word or, if none has, words that begin so."""
    wanted = words([query])[:_MOST_QUERY_WORDS]
    if not wanted:
        return []
    found = _matching(connection, wanted, False, private, filters)
    return found or _matching(connection, wanted, True, private, filters)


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
