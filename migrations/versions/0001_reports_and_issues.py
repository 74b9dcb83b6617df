"""Reports, issues, curation and access."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_INDEX_WORDS = "INSERT INTO issue_search (rowid, words) VALUES (new.issue_id, new.words);"
_DROP_WORDS = "INSERT INTO issue_search (issue_search, rowid, words) VALUES ('delete', old.issue_id, old.words);"
_FULL_TEXT = {
    "sqlite": [
        "CREATE VIRTUAL TABLE issue_search USING fts5"
        "(words, content=issue_words, content_rowid=issue_id, tokenize=ascii, detail=none, columnsize=0)",
        f"CREATE TRIGGER issue_words_insert AFTER INSERT ON issue_words BEGIN {_INDEX_WORDS} END",
        f"CREATE TRIGGER issue_words_delete AFTER DELETE ON issue_words BEGIN {_DROP_WORDS} END",
        f"CREATE TRIGGER issue_words_update AFTER UPDATE ON issue_words BEGIN {_DROP_WORDS} {_INDEX_WORDS} END",
    ],
    "postgresql": [
        "CREATE INDEX issue_search ON issue_words USING gin (array_to_tsvector(string_to_array(words, ' ')))",
    ],
}


def upgrade() -> None:
    """Create the tables, the full-text index and the installation's secret."""
    _create_issues()
    _create_reports()
    _create_curation()
    _create_access()
    for statement in _FULL_TEXT[op.get_bind().dialect.name]:
        op.execute(statement)
    op.execute(sa.text("INSERT INTO site VALUES ('secret', :secret)").bindparams(secret=secrets.token_hex(32)))


def _create_issues() -> None:
    op.create_table(
        "issues",
        sa.Column("id", ID, primary_key=True, autoincrement=False),
        sa.Column("merged_into", ID),
        sa.Column("root_id", ID, nullable=False),
        sa.Column("scope", sa.Text, nullable=False),
        sa.Column("private", sa.Boolean, nullable=False),
        sa.Column("report_count", sa.Integer, nullable=False),
        sa.Column("first_seen", sa.BigInteger, nullable=False),
        sa.Column("last_seen", sa.BigInteger, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("trusted_title", sa.Text),
        sa.Column("family", sa.Text),
        sa.Column("stage", sa.Text),
        sa.Column("project", sa.Text),
        sa.Column("driver", sa.Text),
        sa.Column("sample_count", sa.Integer, nullable=False),
        sa.Column("term_count", sa.Integer, nullable=False),
        sa.Column("title_by_hand", sa.Boolean, nullable=False),
        sa.Column("family_by_hand", sa.Boolean, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("note", sa.Text),
        sa.Column("fixed_in", sa.Text),
        sa.Column("fixed_in_part", sa.Text),
        sa.Column("resolved_at", sa.BigInteger),
        sa.Column("upstream_url", sa.Text),
        sa.Column("advised", sa.Boolean, nullable=False),
    )
    op.create_index("issues_by_count", "issues", ["private", "report_count", "id"])
    op.create_index("issues_by_family", "issues", ["family"])
    op.create_index("issues_by_first_seen", "issues", ["private", "first_seen", "id"])
    op.create_index("issues_by_last_seen", "issues", ["private", "last_seen", "id"])
    op.create_index("issues_by_root", "issues", ["root_id"])
    op.create_index("issues_by_stage", "issues", ["stage"])
    op.create_index("issues_by_state", "issues", ["state"])
    op.create_table(
        "fingerprints",
        sa.Column("scope", sa.Text, primary_key=True),
        sa.Column("fingerprint", sa.Text, primary_key=True),
        sa.Column("issue_id", ID, sa.ForeignKey("issues.id", ondelete="CASCADE"), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("fingerprints_by_issue", "fingerprints", ["issue_id"])
    op.create_table(
        "issue_counts",
        sa.Column("issue_id", ID, sa.ForeignKey("issues.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("dimension", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, primary_key=True),
        sa.Column("reports", sa.Integer, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("issue_counts_by_value", "issue_counts", ["dimension", "value"])
    op.create_table(
        "issue_terms",
        sa.Column("realm", sa.Text, primary_key=True),
        sa.Column("term", sa.Text, primary_key=True),
        sa.Column("issue_id", ID, sa.ForeignKey("issues.id", ondelete="CASCADE"), primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_index("issue_terms_by_issue", "issue_terms", ["issue_id"])
    op.create_table(
        "issue_words",
        sa.Column(
            "issue_id", ID, sa.ForeignKey("issues.id", ondelete="CASCADE"), primary_key=True, autoincrement=False
        ),
        sa.Column("words", sa.Text, nullable=False),
    )


def _create_reports() -> None:
    op.create_table(
        "reports",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("updated_at", sa.BigInteger, nullable=False),
        sa.Column("private", sa.Boolean, nullable=False),
        sa.Column("origin", sa.Text, nullable=False),
        sa.Column("owner", sa.Text),
        sa.Column("edit_hash", sa.Text, nullable=False),
        sa.Column("title", sa.Text),
        sa.Column("url", sa.Text),
        sa.Column("given_project", sa.Text),
        sa.Column("project", sa.Text),
        sa.Column("scope", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text),
        sa.Column("home_id", ID),
        sa.Column("issue_id", ID, sa.ForeignKey("issues.id")),
        sa.Column("pinned", sa.Boolean, nullable=False),
        sa.Column("family", sa.Text),
        sa.Column("driver", sa.Text),
        sa.Column("driver_version", sa.Text),
        sa.Column("device", sa.Text),
        sa.Column("os", sa.Text),
        sa.Column("version", sa.Text),
        sa.Column("rules_version", sa.Text, nullable=False),
        sa.Column("reproduction_rank", sa.Integer),
    )
    op.create_index("reports_by_age", "reports", ["updated_at"])
    op.create_index("reports_by_issue", "reports", ["issue_id", "created_at", "id"])
    only = sa.text("reproduction_rank IS NOT NULL")
    op.create_index(
        "reports_by_reproduction",
        "reports",
        ["issue_id", "reproduction_rank", "id"],
        sqlite_where=only,
        postgresql_where=only,
    )
    only = sa.text("owner IS NOT NULL")
    op.create_index("reports_by_url", "reports", ["url"], sqlite_where=only, postgresql_where=only)
    only = sa.text("origin != 'anonymous'")
    op.create_index(
        "trusted_reports_by_issue",
        "reports",
        ["issue_id", "created_at", "id"],
        sqlite_where=only,
        postgresql_where=only,
    )
    op.create_table(
        "report_contents",
        sa.Column("report_id", sa.Text, sa.ForeignKey("reports.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("diagnosis", sa.Text, nullable=False),
        sa.Column("from_build", sa.Boolean, nullable=False),
        sa.Column("has_kernel", sa.Boolean, nullable=False),
        sa.Column("options", sa.Text),
        sa.Column("patterns", sa.Text),
        sa.Column("headers", sa.Text),
        sa.Column("kernel", sa.Text),
        sa.Column("build_log", sa.Text),
        sa.Column("text", sa.Text, nullable=False),
    )
    op.create_table(
        "issue_samples",
        sa.Column("issue_id", ID, sa.ForeignKey("issues.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("report_id", sa.Text, sa.ForeignKey("reports.id", ondelete="CASCADE"), primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_index("issue_samples_by_report", "issue_samples", ["report_id"])
    op.create_table(
        "submission_keys",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("request_hash", sa.Text, nullable=False),
        sa.Column("report_id", sa.Text, sa.ForeignKey("reports.id", ondelete="CASCADE"), nullable=False),
    )
    op.create_index("submission_keys_by_report", "submission_keys", ["report_id"])


def _create_curation() -> None:
    op.create_table(
        "issue_events",
        sa.Column("id", ID, primary_key=True),
        sa.Column("issue_id", ID, sa.ForeignKey("issues.id", ondelete="CASCADE"), nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("actor", sa.Text),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("other_id", ID),
        sa.Column("undo", sa.Text),
        sa.Column("undone", sa.Boolean, nullable=False),
    )
    op.create_index("issue_events_by_issue", "issue_events", ["issue_id"])
    op.create_index("issue_events_by_other", "issue_events", ["other_id"])
    op.create_table(
        "remedies",
        sa.Column("id", ID, primary_key=True),
        sa.Column("issue_id", ID, sa.ForeignKey("issues.id", ondelete="CASCADE"), nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("author", sa.Text),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("detail", sa.Text, nullable=False),
        sa.Column("command", sa.Text),
        sa.Column("removed", sa.Boolean, nullable=False),
    )
    op.create_index("remedies_by_issue", "remedies", ["issue_id"])
    op.create_table(
        "votes",
        sa.Column("id", ID, primary_key=True),
        sa.Column("issue_id", ID, sa.ForeignKey("issues.id", ondelete="CASCADE")),
        sa.Column("report_id", sa.Text, sa.ForeignKey("reports.id", ondelete="CASCADE")),
        sa.Column("remedy", sa.Text, nullable=False),
        sa.Column("voter", sa.Text, nullable=False),
    )
    op.create_index("votes_by_issue", "votes", ["issue_id", "remedy", "voter"])
    op.create_index("votes_by_report", "votes", ["report_id"])
    op.create_table(
        "disputes",
        sa.Column("report_id", sa.Text, sa.ForeignKey("reports.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("voter", sa.Text, primary_key=True),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("note", sa.Text),
    )


def _create_access() -> None:
    op.create_table(
        "site",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
    )
    op.create_table(
        "tokens",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("secret_hash", sa.Text, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("revoked_at", sa.BigInteger),
    )
    op.create_index("tokens_by_hash", "tokens", ["secret_hash"], unique=True)
    op.create_table(
        "sessions",
        sa.Column("secret_hash", sa.Text, primary_key=True),
        sa.Column("token_id", sa.Text, sa.ForeignKey("tokens.id", ondelete="CASCADE"), nullable=False),
        sa.Column("expires_at", sa.BigInteger, nullable=False),
    )
