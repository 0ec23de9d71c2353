"""How often each tool is used, and the shape of its results."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "tool_uses",
        sa.Column("tool", sa.Text(), primary_key=True),
        sa.Column("runs", sa.BigInteger(), nullable=False),
        sa.Column("shape", sa.JSON(none_as_null=True)),
    )
