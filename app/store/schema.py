"""The tables. Changing them takes a migration in `migrations/versions`."""

from sqlalchemy import Column, DateTime, Integer, LargeBinary, MetaData, String, Table, Text

metadata = MetaData()

models = Table(
    "models",
    metadata,
    # Which model is the newest must not depend on anyone's clock.
    Column("position", Integer, primary_key=True),
    Column("id", String(32), nullable=False, unique=True),
    Column("created_at", DateTime(timezone=True), nullable=False),
    Column("format_version", Integer, nullable=False),
    # JSON as text, which returns every double exactly. The summary has theta and the metrics.
    Column("summary", Text, nullable=False),
    Column("line", Text, nullable=False),
    Column("history", Text, nullable=False),
    Column("portrait", Text, nullable=False),
    Column("covariance", LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)
