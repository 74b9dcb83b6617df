"""Rows as typed values. Their fields are explained beside the columns, in `app.store.schema.core`."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import Column, Table

Key = tuple[str, str | None]
"""A scope and a fingerprint."""


@dataclass(slots=True)
class ReportRecord:
    """A report without its contents."""

    id: str
    created_at: datetime
    updated_at: datetime
    private: bool
    origin: str
    owner: str | None
    edit_hash: str
    title: str | None = None
    url: str | None = None
    given_project: str | None = None
    project: str | None = None
    scope: str = ""
    fingerprint: str | None = None
    home_id: int | None = None
    issue_id: int | None = None
    pinned: bool = False
    family: str | None = None
    driver: str | None = None
    driver_version: str | None = None
    device: str | None = None
    os: str | None = None
    version: str | None = None
    rules_version: str = ""
    application: str | None = None
    driver_by_hand: str | None = None
    line_words: str | None = None
    dismissed_at: datetime | None = None

    @property
    def key(self) -> Key:
        """What groups it."""
        return self.scope, self.fingerprint

    @property
    def trusted(self) -> bool:
        """Whether all its text came from a tracker, a token or the operator."""
        return self.origin != "anonymous"


@dataclass(slots=True)
class IssueRecord:
    """An issue, or the redirect that a merge left of one."""

    id: int
    root_id: int
    scope: str
    private: bool
    first_seen: datetime
    last_seen: datetime
    merged_into: int | None = None
    report_count: int = 0
    title: str = ""
    trusted_title: str | None = None
    family: str | None = None
    stage: str | None = None
    project: str | None = None
    driver: str | None = None
    sample_count: int = 0
    term_count: int = 0
    title_by_hand: bool = False
    family_by_hand: bool = False
    state: str = "open"
    note: str | None = None
    fixed_in: str | None = None
    fixed_in_part: str | None = None
    fixed_in_name: str | None = None
    resolved_at: datetime | None = None
    upstream_url: str | None = None
    advised: bool = False

    @property
    def realm(self) -> str:
        """Issues of one realm may be merged and shown as similar: all public ones, or those of one private scope."""
        return self.scope if self.private else ""


def columns(table: Table, record: Any) -> list[Column[Any]]:
    """The table's columns in the order of the record's fields, so that `Record(*row)` works."""
    return [table.c[field.name] for field in fields(record)]


def values(record: Any) -> dict[str, Any]:
    """A record as the parameters of an INSERT or an UPDATE."""
    return {name: getattr(record, name) for name in record.__dataclass_fields__}


def is_id(number: int) -> bool:
    """Whether a number from outside fits a key column at all."""
    return 0 < number < 2**63
