"""Connections and transactions, for SQLite and PostgreSQL, and the schema brought up to date."""

import os
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, inspect, make_url, text

from pricefit.errors import (
    DISK_FULL,
    ConflictError,
    ExhaustedError,
    InvalidInputError,
    UnavailableError,
)

MIGRATIONS = Path(__file__).with_name("migrations")
# Models hold the names of levels, and a sample of prices.
PRIVATE = 0o600
# "pricefit" as a number: the key of the PostgreSQL lock that writers take in turn.
WRITER_LOCK = int.from_bytes(b"pricefit")


class Database(ABC):
    """Writers take turns, so what a transaction has read stays true until it commits."""

    _engine: Engine

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with _translated(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends."""
        with _translated(), self._exclusive() as connection:
            yield connection

    def migrate(self) -> None:
        """An up-to-date store is only read, which is quick and works on a full disk."""
        newest = max(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))
        with self.read() as connection:
            started = inspect(connection).has_table("alembic_version")
            version = started and connection.scalar(text("SELECT version_num FROM alembic_version"))
        if version and version > newest:
            detail = "The store was written by a newer pricefit. Upgrade this one."
            raise ConflictError("newer_store", detail)
        if version != newest:
            from alembic import command, config

            with self.write() as connection:
                settings = config.Config(attributes={"connection": connection})
                settings.set_main_option("script_location", "app.store:migrations")
                command.upgrade(settings, "head")

    def close(self) -> None:
        self._engine.dispose()

    def last_commit(self) -> int | None:
        """A number that changes with every commit, if one can be had in microseconds."""
        return None

    def back_up(self, destination: Path) -> None:
        raise InvalidInputError("not_sqlite", "Back up a PostgreSQL store with pg_dump.")

    @abstractmethod
    def _exclusive(self) -> AbstractContextManager[Connection]: ...


class Sqlite(Database):
    def __init__(self, url: URL) -> None:
        path = Path(url.database or "").resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        # Closing any handle of a file drops the process's locks on it, so never reopen one.
        with suppress(FileExistsError):
            path.touch(mode=PRIVATE, exist_ok=False)
        self._engine = create_engine(url.set(database=str(path)), max_overflow=-1)
        event.listen(self._engine, "connect", self._configure)
        # SQLite before 3.51.3 can corrupt its log when two processes write and checkpoint at once.
        self._process_lock = FileLock(f"{path}.lock", poll_interval=0.002)
        self._thread_lock = Lock()
        with self._process_lock, self.read() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        self._watcher = self._engine.raw_connection()
        self._watch_cursor, self._watch_lock = self._watcher.cursor(), Lock()

    def last_commit(self) -> int:
        with self._watch_lock:
            self._watch_cursor.execute("PRAGMA data_version")
            return self._watch_cursor.fetchall()[0][0]

    def back_up(self, destination: Path) -> None:
        """A consistent copy, made while others read and write. It appears whole or not at all."""
        if destination.exists():
            raise ConflictError("file_exists", f"{destination} exists. Choose a new name.")
        with TemporaryDirectory(dir=destination.parent) as folder, self.read() as connection:
            copy = Path(folder, "backup")
            connection.exec_driver_sql("VACUUM INTO ?", (str(copy),))
            with copy.open("rb") as file:
                os.fsync(file.fileno())
            copy.chmod(PRIVATE)
            copy.rename(destination)

    def close(self) -> None:
        with self._process_lock:
            self._watcher.close()
            super().close()

    @contextmanager
    def _exclusive(self) -> Iterator[Connection]:
        with self._thread_lock, self._process_lock, self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @staticmethod
    def _configure(connection: sqlite3.Connection, _: object) -> None:
        # Left to itself, the driver would run schema changes outside the transaction.
        connection.isolation_level = None
        connection.execute("PRAGMA busy_timeout=30000")
        connection.execute("PRAGMA synchronous=FULL")
        connection.execute("PRAGMA foreign_keys=ON")


class Postgres(Database):
    def __init__(self, url: URL) -> None:
        # A database that has gone quiet should fail a request in seconds, not hold it.
        patience = {"connect_timeout": "3", "tcp_user_timeout": "10000"}
        url = url.set(drivername="postgresql+psycopg", query=patience | dict(url.query))
        try:
            self._engine = create_engine(url, pool_pre_ping=True, hide_parameters=True)
        except ImportError:
            detail = "PostgreSQL needs its driver: install pricefit with the extra [postgres]."
            raise InvalidInputError("no_driver", detail) from None

    @contextmanager
    def _exclusive(self) -> Iterator[Connection]:
        with self._engine.begin() as connection:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({WRITER_LOCK})")
            yield connection


def open_database(address: str) -> Database:
    try:
        url = make_url(address)
        if url.get_backend_name() in ("postgres", "postgresql"):
            database: Database = Postgres(url)
        elif url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
            database = Sqlite(url)
        else:
            raise exc.ArgumentError
    except exc.ArgumentError, exc.DatabaseError, sqlite3.DatabaseError, ValueError:
        raise InvalidInputError(
            "invalid_setting",
            "PRICEFIT_DATABASE_URL must name a SQLite database (sqlite:///FILE) or a PostgreSQL "
            "one (postgresql://USER@HOST/NAME).",
        ) from None
    database.migrate()
    return database


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
        cause = getattr(error, "orig", None)
        # SQLite reports a full disk as an I/O error when it is its shared index that cannot grow.
        full = ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE", "53100")
        if getattr(cause, "sqlite_errorname", getattr(cause, "sqlstate", None)) in full:
            raise ExhaustedError(*DISK_FULL) from error
        detail = "The database cannot be reached or written. Try again shortly."
        raise UnavailableError("store_unavailable", detail) from error
