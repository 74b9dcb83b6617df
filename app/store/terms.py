"""The index from a term to the issues that have it, behind "similar issues"."""

import json
from collections.abc import Collection

from sqlalchemy import Connection, text

from app.store.schema.core import issue_terms

NEWEST = 24
"""How many issues are read for one term. This bounds the work, and a term that has more says little anyway."""

_POSTINGS = "SELECT issue_id FROM issue_terms WHERE realm = :realm AND term = wanted.value ORDER BY issue_id DESC"
_LOOK_UP = {
    "sqlite": text(
        f"SELECT wanted.value, (SELECT group_concat(issue_id) FROM ({_POSTINGS} LIMIT {NEWEST})) "
        "FROM json_each(:terms) AS wanted"
    ),
    "postgresql": text(
        f"SELECT wanted.value, array_to_string(ARRAY({_POSTINGS} LIMIT {NEWEST}), ',') "
        "FROM json_array_elements_text(CAST(:terms AS json)) AS wanted"
    ),
}


def replace(connection: Connection, issue_id: int, realm: str, terms: Collection[str]) -> None:
    """Index an issue under these terms and no others."""
    connection.execute(issue_terms.delete().where(issue_terms.c.issue_id == issue_id))
    if terms:
        connection.execute(
            issue_terms.insert(), [{"realm": realm, "term": term, "issue_id": issue_id} for term in terms]
        )


def look_up(connection: Connection, realm: str, terms: list[str]) -> dict[str, list[int]]:
    """For each of these storable terms that any issue has, the newest such issues."""
    rows = connection.execute(_LOOK_UP[connection.dialect.name], {"realm": realm, "terms": json.dumps(terms)})
    return {term: list(map(int, ids.split(","))) for term, ids in rows.all() if ids}
