"""Add the history of aliases, and the columns by which models and jobs are listed."""

import json
import unicodedata
from datetime import datetime

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "alias_history",
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("name", sa.String(64), nullable=False, index=True),
        sa.Column("model_id", sa.String(32), nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("rollback", sa.Boolean, nullable=False),
        sqlite_autoincrement=True,
    )
    for column in (
        sa.Column("keywords", sa.Text, nullable=False, server_default=""),
        sa.Column("trained_at", sa.Double, nullable=False, server_default="0"),
        sa.Column("standby", sa.Boolean, nullable=False, server_default=sa.false()),
    ):
        op.add_column("models", column)
    op.add_column("jobs", sa.Column("created_at", sa.Double, nullable=False, server_default="0"))

    connection = op.get_bind()
    read = sa.text("SELECT summary FROM models WHERE id = :id")
    write = sa.text("UPDATE models SET keywords = :keywords, trained_at = :at WHERE id = :id")
    for model_id in connection.scalars(sa.text("SELECT id FROM models")).all():
        summary = json.loads(connection.execute(read, {"id": model_id}).scalar_one())
        keywords = unicodedata.normalize("NFKC", summary["target"]).casefold().replace("\0", "")
        at = datetime.fromisoformat(summary["created_at"]).timestamp()
        connection.execute(write, {"id": model_id, "keywords": keywords, "at": at})
    op.execute("UPDATE jobs SET created_at = heard_at")
    # When an alias was set is not known. It was no earlier than its model.
    op.execute(
        'INSERT INTO alias_history (name, model_id, "at", "rollback") '
        "SELECT name, model_id, trained_at, FALSE FROM aliases JOIN models ON id = model_id"
    )
