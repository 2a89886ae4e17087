"""The tables. Changing them takes a migration in `migrations/versions`."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    false,
)

VERSION_TABLE = "pricefit_version"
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
    # For searches: the name, source and target, folded; and seconds since 1970.
    Column("keywords", Text, nullable=False, server_default=""),
    Column("trained_at", Double, nullable=False, server_default="0"),
    # An import, which does not answer just for being the newest.
    Column("standby", Boolean, nullable=False, server_default=false()),
    Column("sales", Text),
    sqlite_autoincrement=True,
)

aliases = Table(
    "aliases",
    metadata,
    Column("name", String(64), primary_key=True),
    Column("model_id", String(32), ForeignKey("models.id"), nullable=False),
)

# Every move of an alias. It outlives the alias and the model.
alias_history = Table(
    "alias_history",
    metadata,
    Column("position", Integer, primary_key=True),
    Column("name", String(64), nullable=False, index=True),
    Column("model_id", String(32), nullable=False),
    Column("at", Double, nullable=False),
    Column("rollback", Boolean, nullable=False),
    sqlite_autoincrement=True,
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("status", String(16), nullable=False),
    Column("stage", String(64), nullable=False),
    Column("progress", Double, nullable=False),
    Column("model_id", String(32)),
    Column("error", Text),
    Column("owner", String(32), nullable=False),
    # Seconds since 1970 when the owner last showed that it was alive.
    Column("heard_at", Double, nullable=False, index=True),
    Column("created_at", Double, nullable=False, server_default="0"),
)

# One row, counted up with each change to models or aliases, for replicas to poll.
revision = Table("revision", metadata, Column("number", BigInteger, nullable=False))
