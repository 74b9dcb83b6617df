"""The bot's tables."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Integer, Table

from app.store.schema.core import TRANSIENT, metadata
from app.store.types import BigId, Json, SafeText, Timestamp

# An issue on a tracker that the bot has heard of.
threads = Table(
    "tracker_threads",
    metadata,
    Column("id", BigId, primary_key=True),
    Column("tracker", SafeText, nullable=False),
    Column("repository_id", BigInteger, nullable=False),
    Column("repository", SafeText, nullable=False),
    Column("number", BigInteger, nullable=False),
    Column("private", Boolean, nullable=False),  # Its repository has been private. It stays set: events come late.
    Column("installation", BigInteger),
    Column("invited", Boolean, nullable=False),  # Something happened there that the bot may answer.
    Column("removed", Boolean, nullable=False),
    Column("url", SafeText),
    Column("state", SafeText),
    Column("last_word", SafeText),
    Column("report_id", SafeText, ForeignKey("reports.id", ondelete="SET NULL")),
    Column("digest", SafeText),  # Of all that the report was made from.
    Column("comment_id", BigInteger),
    Column("obeyed", Json, nullable=False),  # The keys of the commands that have been carried out.
    Index("tracker_threads_by_place", "tracker", "repository_id", "number", unique=True),
    Index("tracker_threads_by_report", "report_id"),
)

events = Table(
    "tracker_events",
    metadata,
    Column("tracker", SafeText, primary_key=True),
    Column("delivery", SafeText, primary_key=True),
    Column("thread_id", BigId, ForeignKey("tracker_threads.id", ondelete="CASCADE"), nullable=False),
    Column("name", SafeText, nullable=False),
    Column("received_at", Timestamp, nullable=False),
    Column("handled", Boolean, nullable=False),
    Index("tracker_events_by_thread", "thread_id"),
    Index("tracker_events_by_age", "received_at"),
    info=TRANSIENT,
)

# A row for each thread whose comment may be out of date. It goes when the tracker shows the right one.
outbox = Table(
    "tracker_outbox",
    metadata,
    Column(
        "thread_id", BigId, ForeignKey("tracker_threads.id", ondelete="CASCADE"), primary_key=True, autoincrement=False
    ),
    Column("state", SafeText, nullable=False),
    Column(
        "wakes", Integer, nullable=False
    ),  # Counts reasons to look, so that one which comes during the work is seen.
    Column("attempts", Integer, nullable=False),
    Column("due_at", Timestamp),  # Null: only a new event or a maintainer starts it again.
    Column("error", SafeText),
    Column("body", SafeText),
    Column("updated_at", Timestamp, nullable=False),
    Index("tracker_outbox_by_due", "due_at"),
    info=TRANSIENT,
)

# A process's lease on a tracker, or a pause that a tracker has asked of one account.
holds = Table(
    "tracker_holds",
    metadata,
    Column("name", SafeText, primary_key=True),
    Column("holder", SafeText, nullable=False),
    Column("until", Timestamp, nullable=False),
    info=TRANSIENT,
)
