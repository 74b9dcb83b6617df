"""The tables of reports, issues and access. Other modules of `app.store` add theirs to `metadata`.

An export holds every table of `metadata`, but for those marked `info=TRANSIENT`.
"""

from typing import Any

from sqlalchemy import Boolean, Column, ForeignKey, Index, Integer, MetaData, Table, text

from app.store.types import BigId, Json, SafeText, Timestamp

metadata = MetaData()
TRANSIENT = {"transient": True}


def _only(condition: str) -> dict[str, Any]:
    return {"sqlite_where": text(condition), "postgresql_where": text(condition)}


site = Table(
    "site",
    metadata,
    Column("name", SafeText, primary_key=True),
    Column("value", SafeText, nullable=False),
    info=TRANSIENT,
)

# A merge only redirects. Fingerprints, remedies, votes, terms and history stay with the issue that they were given
# to, and are read through `root_id`; that is what lets any merge be undone exactly.
issues = Table(
    "issues",
    metadata,
    Column("id", BigId, primary_key=True, autoincrement=False),
    Column("merged_into", BigId),
    Column("root_id", BigId, nullable=False),  # Where the chain of merges ends; its own id if it is not merged.
    Column("scope", SafeText, nullable=False),
    Column("private", Boolean, nullable=False),
    Column("report_count", Integer, nullable=False),
    Column("first_seen", Timestamp, nullable=False),
    Column("last_seen", Timestamp, nullable=False),
    # Read from its samples, unless set by hand:
    Column("title", SafeText, nullable=False),
    Column("trusted_title", SafeText),  # Free of anonymous text.
    Column("family", SafeText),
    Column("stage", SafeText),
    Column("project", SafeText),
    Column("driver", SafeText),
    Column("sample_count", Integer, nullable=False),
    Column("term_count", Integer, nullable=False),
    # Decided by hand:
    Column("title_by_hand", Boolean, nullable=False),
    Column("family_by_hand", Boolean, nullable=False),
    Column("state", SafeText, nullable=False),
    Column("note", SafeText),
    Column("fixed_in", SafeText),
    Column("fixed_in_part", SafeText),
    Column("fixed_in_name", SafeText),  # A driver's id or an application's name. Null: the issue's own.
    Column("resolved_at", Timestamp),
    Column("upstream_url", SafeText),
    Column("advised", Boolean, nullable=False),  # Whether it has remedies or votes; if not, they are not queried.
    Index("issues_by_root", "root_id"),
    Index("issues_by_count", "private", "report_count", "id"),
    Index("issues_by_last_seen", "private", "last_seen", "id"),
    Index("issues_by_first_seen", "private", "first_seen", "id"),
    Index("issues_by_state", "state"),
    Index("issues_by_family", "family"),
    Index("issues_by_stage", "stage"),
)

fingerprints = Table(
    "fingerprints",
    metadata,
    Column("scope", SafeText, primary_key=True),  # Hashed, since this row outlives the reports that named the project.
    Column("fingerprint", SafeText, primary_key=True),
    Column("issue_id", BigId, ForeignKey("issues.id", ondelete="CASCADE"), nullable=False),
    Index("fingerprints_by_issue", "issue_id"),
    Index("fingerprints_by_value", "fingerprint", "issue_id"),
    sqlite_with_rowid=False,
)

reports = Table(
    "reports",
    metadata,
    Column("id", SafeText, primary_key=True),
    Column("created_at", Timestamp, nullable=False),
    Column("updated_at", Timestamp, nullable=False),
    Column("private", Boolean, nullable=False),
    Column("origin", SafeText, nullable=False),
    Column("owner", SafeText),
    Column("edit_hash", SafeText, nullable=False),
    Column("title", SafeText),
    Column("url", SafeText),
    Column("given_project", SafeText),
    Column("project", SafeText),  # The given project, else the application that the log names.
    Column("scope", SafeText, nullable=False),
    Column("fingerprint", SafeText),
    Column("home_id", BigId),  # The issue that it was put in.
    Column("issue_id", BigId, ForeignKey("issues.id")),  # The root of its home: the issue that shows it.
    Column("pinned", Boolean, nullable=False),
    Column("family", SafeText),
    Column("driver", SafeText),
    Column("driver_version", SafeText),
    Column("device", SafeText),
    Column("os", SafeText),
    Column("version", SafeText),
    Column("rules_version", SafeText, nullable=False),
    Column("reproduction_rank", Integer),  # How good its reproduction is, for the issue's page.
    Column("application", SafeText),  # The one that the log names, and whose version `version` is.
    Column("driver_by_hand", SafeText),
    Column("line_words", SafeText),  # The words of its deciding line.
    Column("dismissed_at", Timestamp),  # When it was taken off the list of reports without an issue.
    Index("reports_to_review", "issue_id", "created_at", "id", **_only("issue_id IS NULL AND dismissed_at IS NULL")),
    Index("reports_by_dismissal", "dismissed_at", **_only("dismissed_at IS NOT NULL")),
    Index("reports_by_issue", "issue_id", "created_at", "id"),
    Index("trusted_reports_by_issue", "issue_id", "created_at", "id", **_only("origin != 'anonymous'")),
    Index("reports_by_reproduction", "issue_id", "reproduction_rank", "id", **_only("reproduction_rank IS NOT NULL")),
    Index("reports_by_age", "updated_at"),
    Index("reports_by_url", "url", **_only("owner IS NOT NULL")),
)

report_contents = Table(
    "report_contents",
    metadata,
    Column("report_id", SafeText, ForeignKey("reports.id", ondelete="CASCADE"), primary_key=True),
    Column("diagnosis", Json, nullable=False),
    Column("from_build", Boolean, nullable=False),  # The diagnosis was read from `build_log`.
    Column("has_kernel", Boolean, nullable=False),
    Column("options", SafeText),
    Column("patterns", Json),  # The project's own families, so that a regroup reads the report as the bot did.
    Column("headers", Json),
    Column("kernel", Json),  # JSON, because a stray NUL may be the very bug.
    Column("build_log", SafeText),
    Column("text", SafeText, nullable=False),
    # These are explained in `app.parts`.
    Column("files", Json),
    Column("logged_with", Json),
    Column("log_start", Integer),
    Column("failed_on", Json),
)

submission_keys = Table(
    "submission_keys",
    metadata,
    Column("key", SafeText, primary_key=True),
    Column("request_hash", SafeText, nullable=False),
    Column("report_id", SafeText, ForeignKey("reports.id", ondelete="CASCADE"), nullable=False),
    Index("submission_keys_by_report", "report_id"),
)

# The few reports whose words describe an issue. When one of them leaves, its words leave with it.
issue_samples = Table(
    "issue_samples",
    metadata,
    Column("issue_id", BigId, ForeignKey("issues.id", ondelete="CASCADE"), primary_key=True),
    Column("report_id", SafeText, ForeignKey("reports.id", ondelete="CASCADE"), primary_key=True),
    Index("issue_samples_by_report", "report_id"),
    sqlite_with_rowid=False,
)

issue_counts = Table(
    "issue_counts",
    metadata,
    Column("issue_id", BigId, ForeignKey("issues.id", ondelete="CASCADE"), primary_key=True),
    Column("dimension", SafeText, primary_key=True),
    Column("value", SafeText, primary_key=True),
    Column("reports", Integer, nullable=False),
    Index("issue_counts_by_value", "dimension", "value"),
    Index("issue_counts_by_project", "value", "reports", "issue_id", **_only("dimension = 'project'")),
    sqlite_with_rowid=False,
)

issue_terms = Table(
    "issue_terms",
    metadata,
    Column("realm", SafeText, primary_key=True),  # Empty for public issues, else the private scope.
    Column("term", SafeText, primary_key=True),
    Column("issue_id", BigId, ForeignKey("issues.id", ondelete="CASCADE"), primary_key=True),
    Index("issue_terms_by_issue", "issue_id"),
    sqlite_with_rowid=False,
)

# The migrations put each database's own full-text index on `words`, here and in `issue_lines`.
issue_words = Table(
    "issue_words",
    metadata,
    Column("issue_id", BigId, ForeignKey("issues.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("words", SafeText, nullable=False),
)

issue_lines = Table(
    "issue_lines",
    metadata,
    Column("id", BigId, primary_key=True),
    Column("issue_id", BigId, ForeignKey("issues.id", ondelete="CASCADE"), nullable=False),
    Column("words", SafeText, nullable=False),
    Column("reports", Integer, nullable=False),
    Index("issue_lines_by_issue", "issue_id", "words", unique=True),
)

issue_events = Table(
    "issue_events",
    metadata,
    Column("id", BigId, primary_key=True),
    Column("issue_id", BigId, ForeignKey("issues.id", ondelete="CASCADE"), nullable=False),
    Column("created_at", Timestamp, nullable=False),
    Column("actor", SafeText),  # Null: the service itself.
    Column("kind", SafeText, nullable=False),
    Column("summary", SafeText, nullable=False),
    Column("other_id", BigId),  # The second issue of a merge, a split or a move.
    Column("undo", Json),  # What an undo needs; null if the event cannot be undone.
    Column("undone", Boolean, nullable=False),
    Index("issue_events_by_issue", "issue_id"),
    Index("issue_events_by_other", "other_id"),
)

remedies = Table(
    "remedies",
    metadata,
    Column("id", BigId, primary_key=True),
    Column("issue_id", BigId, ForeignKey("issues.id", ondelete="CASCADE"), nullable=False),
    Column("created_at", Timestamp, nullable=False),
    Column("author", SafeText),
    Column("title", SafeText, nullable=False),
    Column("detail", SafeText, nullable=False),
    Column("command", SafeText),
    Column("removed", Boolean, nullable=False),
    Index("remedies_by_issue", "issue_id"),
)

# A vote belongs to an issue, or to a report that has none.
votes = Table(
    "votes",
    metadata,
    Column("id", BigId, primary_key=True),
    Column("issue_id", BigId, ForeignKey("issues.id", ondelete="CASCADE")),
    Column("report_id", SafeText, ForeignKey("reports.id", ondelete="CASCADE")),
    Column("remedy", SafeText, nullable=False),
    Column("voter", SafeText, nullable=False),
    Column("address", SafeText),  # A keyed hash of the voter's network address. Null for a token.
    Index("votes_by_issue", "issue_id", "remedy", "voter"),
    Index("votes_by_report", "report_id"),
)

disputes = Table(
    "disputes",
    metadata,
    Column("report_id", SafeText, ForeignKey("reports.id", ondelete="CASCADE"), primary_key=True),
    Column("voter", SafeText, primary_key=True),
    Column("created_at", Timestamp, nullable=False),
    Column("note", SafeText),
    Column("address", SafeText),  # As in `votes`.
    Column("answer", SafeText),  # What was disputed. The dispute counts only while the report has that answer.
    Column("dismissed_at", Timestamp),  # Rows that were dismissed together have the same time.
    Index("open_disputes", "created_at", **_only("dismissed_at IS NULL")),
    Index("disputes_by_dismissal", "dismissed_at", **_only("dismissed_at IS NOT NULL")),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", SafeText, primary_key=True),
    Column("name", SafeText, nullable=False),
    Column("role", SafeText, nullable=False),
    Column("secret_hash", SafeText, nullable=False),
    Column("created_at", Timestamp, nullable=False),
    Column("revoked_at", Timestamp),
    Index("tokens_by_hash", "secret_hash", unique=True),
)

sessions = Table(
    "sessions",
    metadata,
    Column("secret_hash", SafeText, primary_key=True),
    Column("token_id", SafeText, ForeignKey("tokens.id", ondelete="CASCADE"), nullable=False),
    Column("expires_at", Timestamp, nullable=False),
    info=TRANSIENT,
)

form_replies = Table(
    "form_replies",
    metadata,
    Column("key", SafeText, primary_key=True),
    Column("expires_at", Timestamp, nullable=False),
    Column("reply", SafeText),  # Encrypted. Null while the first request is being handled.
    Index("form_replies_by_expiry", "expires_at"),
    info=TRANSIENT,
)
