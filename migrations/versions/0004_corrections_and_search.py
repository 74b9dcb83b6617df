"""Corrections by hand, dismissals that can be undone, deciding lines, revised kernels and the replies to forms.

Every new column may be null, so that an older export restores. `app.services.upgrade` fills them in.
"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_COLUMNS: dict[str, dict[str, type[sa.Text | sa.Integer]]] = {
    "issues": {"fixed_in_name": sa.Text},
    "reports": {
        "application": sa.Text,
        "driver_by_hand": sa.Text,
        "line_words": sa.Text,
        "dismissed_at": sa.BigInteger,
    },
    "report_contents": {"files": sa.Text, "logged_with": sa.Text, "log_start": sa.Integer, "failed_on": sa.Text},
    "votes": {"address": sa.Text},
    "disputes": {"address": sa.Text, "answer": sa.Text, "dismissed_at": sa.BigInteger},
}
_PARTIAL_INDEXES = [
    ("reports_to_review", "reports", ["issue_id", "created_at", "id"], "issue_id IS NULL AND dismissed_at IS NULL"),
    ("reports_by_dismissal", "reports", ["dismissed_at"], "dismissed_at IS NOT NULL"),
    ("open_disputes", "disputes", ["created_at"], "dismissed_at IS NULL"),
    ("disputes_by_dismissal", "disputes", ["dismissed_at"], "dismissed_at IS NOT NULL"),
    ("issue_counts_by_project", "issue_counts", ["value", "reports", "issue_id"], "dimension = 'project'"),
]
_FULL_TEXT = {
    "sqlite": [
        "CREATE VIRTUAL TABLE issue_search_lines USING fts5"
        "(words, content=issue_lines, content_rowid=id, tokenize=ascii, detail=none, columnsize=0)",
        "CREATE TRIGGER issue_lines_insert AFTER INSERT ON issue_lines BEGIN "
        "INSERT INTO issue_search_lines (rowid, words) VALUES (new.id, new.words); END",
        "CREATE TRIGGER issue_lines_delete AFTER DELETE ON issue_lines BEGIN "
        "INSERT INTO issue_search_lines (issue_search_lines, rowid, words) VALUES ('delete', old.id, old.words); END",
    ],
    "postgresql": [
        "CREATE INDEX issue_search_lines ON issue_lines USING gin (array_to_tsvector(string_to_array(words, ' ')))",
    ],
}


def upgrade() -> None:
    """Add the columns, indexes and tables."""
    for table, columns in _COLUMNS.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind))
    for name, table, indexed, condition in _PARTIAL_INDEXES:
        op.create_index(name, table, indexed, sqlite_where=sa.text(condition), postgresql_where=sa.text(condition))
    op.create_index("fingerprints_by_value", "fingerprints", ["fingerprint", "issue_id"])
    _create_lines()
    op.create_table(
        "form_replies",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("expires_at", sa.BigInteger, nullable=False),
        sa.Column("reply", sa.Text),
    )
    op.create_index("form_replies_by_expiry", "form_replies", ["expires_at"])


def _create_lines() -> None:
    op.create_table(
        "issue_lines",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("issue_id", _ID, sa.ForeignKey("issues.id", ondelete="CASCADE"), nullable=False),
        sa.Column("words", sa.Text, nullable=False),
        sa.Column("reports", sa.Integer, nullable=False),
    )
    op.create_index("issue_lines_by_issue", "issue_lines", ["issue_id", "words"], unique=True)
    for statement in _FULL_TEXT[op.get_bind().dialect.name]:
        op.execute(statement)
