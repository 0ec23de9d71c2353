"""The line of waiting work, and the outcomes that are still to be delivered."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "line",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("id", sa.Text(), nullable=False, unique=True),
        sa.Column("run_id", sa.Text(), nullable=False, index=True),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("thread", sa.Text(), nullable=False, index=True),
        sa.Column("holder", sa.Text(), nullable=False),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.Column("needs", sa.Text(), nullable=False),
        sa.Column("queued_at", sa.DateTime(), nullable=False),
        sa.Column("admitted_at", sa.DateTime()),
        sa.Column("told", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "undelivered",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("outcome", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("process", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
    )
