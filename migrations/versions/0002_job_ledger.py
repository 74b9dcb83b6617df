"""Reproductions, their jobs, and the queue of those that have not ended."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_KEYED = sa.text("probe_key IS NOT NULL")
_STORED = sa.text("reuse_key IS NOT NULL AND result IS NOT NULL")


def upgrade() -> None:
    """Create the ledger's tables."""
    _create_records()
    _create_queue()


def _report_id(references: str, *, primary_key: bool = True) -> sa.Column[str]:
    key = sa.ForeignKey(references, ondelete="CASCADE")
    return sa.Column("report_id", sa.Text, key, primary_key=primary_key, nullable=False)


def _create_records() -> None:
    op.create_table(
        "reproductions",
        _report_id("reports.id"),
        sa.Column("scope", sa.Text, nullable=False),
        sa.Column("reducible", sa.Boolean, nullable=False),
        sa.Column("probe_key", sa.Text),
        sa.Column("result", sa.Text, nullable=False),
        sa.Column("request", sa.Text, nullable=False),
    )
    op.create_index(
        "reproductions_by_probe", "reproductions", ["probe_key"], sqlite_where=_KEYED, postgresql_where=_KEYED
    )
    op.create_table(
        "reproduction_jobs",
        _report_id("reproductions.report_id"),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("reuse_key", sa.Text),
        sa.Column("job", sa.Text, nullable=False),
        sa.Column("result", sa.Text),
    )
    op.create_index(
        "reproduction_jobs_by_key", "reproduction_jobs", ["reuse_key"], sqlite_where=_STORED, postgresql_where=_STORED
    )


def _create_queue() -> None:
    op.create_table(
        "open_reproductions",
        _report_id("reproductions.report_id"),
        sa.Column("submitter", sa.Text, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("turn", sa.BigInteger, nullable=False),
        sa.Column("planned", sa.Boolean, nullable=False),
        sa.Column("started", sa.Boolean, nullable=False),
        sa.Column("progress", sa.Text),
    )
    op.create_index("open_reproductions_by_submitter", "open_reproductions", ["submitter"])
    op.create_table(
        "open_jobs",
        sa.Column("id", sa.Text, primary_key=True),
        _report_id("open_reproductions.report_id", primary_key=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("target", sa.Text, nullable=False),
        sa.Column("deliveries", sa.Integer, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("running", sa.Boolean, nullable=False),
        sa.Column("leased_until", sa.BigInteger),
    )
    op.create_index("open_jobs_by_report", "open_jobs", ["report_id"])
    op.create_index("open_jobs_by_lease", "open_jobs", ["leased_until"])
