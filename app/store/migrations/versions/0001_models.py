"""Create the table of models."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "models",
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("id", sa.String(32), nullable=False, unique=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("format_version", sa.Integer, nullable=False),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("line", sa.Text, nullable=False),
        sa.Column("history", sa.Text, nullable=False),
        sa.Column("portrait", sa.Text, nullable=False),
        sa.Column("covariance", sa.LargeBinary, nullable=False),
        sqlite_autoincrement=True,
    )
