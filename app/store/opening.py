"""Open the database that an address names, and bring its tables up to date."""

import sqlite3
from pathlib import Path

from sqlalchemy import Connection, exc, inspect, make_url, text

from app.store.database import READ_ONLY, Database
from app.store.postgres import Postgres
from app.store.schema import VERSION_TABLE, metadata
from app.store.sqlite import Sqlite
from pricefit.errors import ConflictError, ExhaustedError, InvalidInputError, listing

MIGRATIONS = Path(__file__).with_name("migrations")
# pricefit 0.1 kept its version in Alembic's default table, which other applications use too.
SHARED_TABLE, SHARED_VERSION = "alembic_version", "0002"


def open_database(address: str) -> Database:
    try:
        if address.startswith("postgres"):
            database: Database = Postgres(address)
        else:
            url = make_url(address)
            if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
                raise exc.ArgumentError
            database = Sqlite(Path(url.database or ""))
    except exc.ArgumentError, sqlite3.DatabaseError, ValueError:
        raise InvalidInputError(
            "invalid_setting",
            "PRICEFIT_DATABASE_URL must name a SQLite database (sqlite:///FILE) or a PostgreSQL "
            "one (postgresql://USER@HOST/NAME).",
        ) from None
    _migrate(database)
    return database


def _migrate(database: Database) -> None:
    """An up-to-date store is only read, which is quick and works on a full disk."""
    newest = max(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))
    with database.read() as connection:
        table, version = _version(connection)
    if version > newest:
        detail = "The store was written by a newer pricefit. Upgrade this one."
        raise ConflictError("newer_store", detail)
    if (table, version) == (VERSION_TABLE, newest):
        return
    try:
        with database.write() as connection:
            _upgrade(connection)
        database.erase_deleted(thoroughly=table == SHARED_TABLE)
    except (ConflictError, ExhaustedError) as error:
        # An older store that cannot be written still serves its prices.
        if not version or (isinstance(error, ConflictError) and error.code != READ_ONLY[0]):
            raise
        if version != newest:
            if not (copy := database.private_copy()):
                raise
            with copy as connection:
                _upgrade(connection)


def _version(connection: Connection) -> tuple[str | None, str]:
    """The table that holds the store's version, and that version."""
    tables = set(inspect(connection).get_table_names())
    if VERSION_TABLE in tables:
        return VERSION_TABLE, connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    if not (taken := tables & metadata.tables.keys()):
        return None, ""
    if {SHARED_TABLE, "models"} <= tables and any(
        column["name"] == "portrait" for column in inspect(connection).get_columns("models")
    ):
        return SHARED_TABLE, SHARED_VERSION
    raise ConflictError(
        "tables_taken",
        f"Another application has tables in this database with pricefit's names "
        f"({listing(sorted(taken))}). Give pricefit a database or a schema of its own.",
    )


def _upgrade(connection: Connection) -> None:
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "app.store:migrations")
    # Asked again, because another process may have upgraded while this one waited its turn.
    if _version(connection)[0] == SHARED_TABLE:
        command.stamp(settings, SHARED_VERSION)
        connection.execute(text(f"DELETE FROM {SHARED_TABLE} WHERE version_num='{SHARED_VERSION}'"))
        if not connection.scalar(text(f"SELECT count(*) FROM {SHARED_TABLE}")):
            connection.execute(text(f"DROP TABLE {SHARED_TABLE}"))
    command.upgrade(settings, "head")
