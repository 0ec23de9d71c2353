"""Indexes for the audit: writes by their time, and each person's latest runs."""

from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.create_index("ix_writes_at", "writes", ["at"])
    op.create_index("ix_runs_user_view_created_at", "runs", ["user", "view", "created_at"])
