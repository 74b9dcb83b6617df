"""The ledger's tables.

What was asked and what came of it is large and stays: `reproductions` and `reproduction_jobs`. Work that has not
ended has a small row in `open_reproductions` and `open_jobs` too, so scheduling never touches a kernel or history.
"""

from sqlalchemy import Boolean, Column, ForeignKey, Index, Integer, Table, text

from app.store.schema.core import metadata
from app.store.types import Json, SafeText, Timestamp

_KEYED = text("probe_key IS NOT NULL")
_STORED = text("reuse_key IS NOT NULL AND result IS NOT NULL")


def _report_id(table: str, column: str = "report_id", *, primary_key: bool = True) -> Column[str]:
    key = ForeignKey(f"{table}.{column}", ondelete="CASCADE")
    return Column("report_id", SafeText, key, primary_key=primary_key, nullable=False)


reproductions = Table(
    "reproductions",
    metadata,
    _report_id("reports", "id"),
    Column("scope", SafeText, nullable=False),
    Column("reducible", Boolean, nullable=False),
    Column("probe_key", SafeText),  # Set on a probe's reproduction, unless it ended in a way that must not be reused.
    Column("result", Json, nullable=False),  # The Reproduction so far.
    Column("request", Json, nullable=False),
    Index("reproductions_by_probe", "probe_key", sqlite_where=_KEYED, postgresql_where=_KEYED),
)

reproduction_jobs = Table(
    "reproduction_jobs",
    metadata,
    _report_id("reproductions"),
    Column("name", SafeText, primary_key=True),
    Column("position", Integer, nullable=False),
    Column("reuse_key", SafeText),  # Null once the result is one that must not be reused.
    Column("job", Json, nullable=False),
    Column("result", Json),
    Index("reproduction_jobs_by_key", "reuse_key", sqlite_where=_STORED, postgresql_where=_STORED),
)

open_reproductions = Table(
    "open_reproductions",
    metadata,
    _report_id("reproductions"),
    Column("submitter", SafeText, nullable=False),
    Column("created_at", Timestamp, nullable=False),
    Column("turn", Timestamp, nullable=False),  # When its submitter last went to the back of the line.
    Column("planned", Boolean, nullable=False),
    Column("started", Boolean, nullable=False),
    Column("progress", Json),
    Index("open_reproductions_by_submitter", "submitter"),
)

open_jobs = Table(
    "open_jobs",
    metadata,
    Column("id", SafeText, primary_key=True),  # Random, so a superseded job's result can never fit its successor.
    _report_id("open_reproductions", primary_key=False),
    Column("name", SafeText, nullable=False),
    Column("position", Integer, nullable=False),
    Column("target", SafeText, nullable=False),
    Column("deliveries", Integer, nullable=False),  # How often it was handed to a transport.
    Column("attempts", Integer, nullable=False),  # How often a worker began it and was lost.
    Column("running", Boolean, nullable=False),
    Column("leased_until", Timestamp),  # Null while it waits its turn.
    Index("open_jobs_by_report", "report_id"),
    Index("open_jobs_by_lease", "leased_until"),
)
