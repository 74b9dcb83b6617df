"""Issues on trackers, their events, the outbox of comments, and leases."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    """Create the bot's tables."""
    _create_threads()
    _create_queue()


def _create_threads() -> None:
    op.create_table(
        "tracker_threads",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("tracker", sa.Text, nullable=False),
        sa.Column("repository_id", sa.BigInteger, nullable=False),
        sa.Column("repository", sa.Text, nullable=False),
        sa.Column("number", sa.BigInteger, nullable=False),
        sa.Column("private", sa.Boolean, nullable=False),
        sa.Column("installation", sa.BigInteger),
        sa.Column("invited", sa.Boolean, nullable=False),
        sa.Column("removed", sa.Boolean, nullable=False),
        sa.Column("url", sa.Text),
        sa.Column("state", sa.Text),
        sa.Column("last_word", sa.Text),
        sa.Column("report_id", sa.Text, sa.ForeignKey("reports.id", ondelete="SET NULL")),
        sa.Column("digest", sa.Text),
        sa.Column("comment_id", sa.BigInteger),
        sa.Column("obeyed", sa.Text, nullable=False),
    )
    op.create_index("tracker_threads_by_place", "tracker_threads", ["tracker", "repository_id", "number"], unique=True)
    op.create_index("tracker_threads_by_report", "tracker_threads", ["report_id"])


def _thread() -> sa.ForeignKey:
    return sa.ForeignKey("tracker_threads.id", ondelete="CASCADE")


def _create_queue() -> None:
    op.create_table(
        "tracker_events",
        sa.Column("tracker", sa.Text, primary_key=True),
        sa.Column("delivery", sa.Text, primary_key=True),
        sa.Column("thread_id", _ID, _thread(), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("received_at", sa.BigInteger, nullable=False),
        sa.Column("handled", sa.Boolean, nullable=False),
    )
    op.create_index("tracker_events_by_thread", "tracker_events", ["thread_id"])
    op.create_index("tracker_events_by_age", "tracker_events", ["received_at"])
    op.create_table(
        "tracker_outbox",
        sa.Column("thread_id", _ID, _thread(), primary_key=True, autoincrement=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("wakes", sa.Integer, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("due_at", sa.BigInteger),
        sa.Column("error", sa.Text),
        sa.Column("body", sa.Text),
        sa.Column("updated_at", sa.BigInteger, nullable=False),
    )
    op.create_index("tracker_outbox_by_due", "tracker_outbox", ["due_at"])
    op.create_table(
        "tracker_holds",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("holder", sa.Text, nullable=False),
        sa.Column("until", sa.BigInteger, nullable=False),
    )
