"""What a script has done before its pause, and which allowance a write has used."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.create_table(
        "script_events",
        sa.Column("run_id", sa.Text(), primary_key=True),
        sa.Column("position", sa.Integer(), primary_key=True),
        sa.Column("event", sa.JSON(none_as_null=True), nullable=False),
    )
    op.add_column("writes", sa.Column("allowance", sa.Text()))
