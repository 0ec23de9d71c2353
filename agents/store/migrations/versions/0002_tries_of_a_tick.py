"""A tick may be tried more than once."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("ticks", sa.Column("retries", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("ticks", sa.Column("spent", sa.BigInteger(), nullable=False, server_default="0"))
