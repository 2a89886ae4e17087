"""Connections and transactions, and the schema brought up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection as SqliteConnection
from threading import Lock

from alembic import command
from alembic.config import Config
from filelock import FileLock
from sqlalchemy import Connection, create_engine, event, make_url


class Database:
    def __init__(self, url: str) -> None:
        path = Path(make_url(url).database or "").resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        self._engine = create_engine(make_url(url).set(database=str(path)))
        event.listen(self._engine, "connect", _configure_sqlite)
        # SQLite before 3.51.3 can corrupt its log when two processes write and checkpoint at once.
        self._write_lock = FileLock(f"{path}.lock")
        with self._write_lock, self._engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        self._migrate()
        self._watcher = self._engine.raw_connection()
        self._watch_cursor, self._watch_lock = self._watcher.cursor(), Lock()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends."""
        with self._write_lock, self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def revision(self) -> int:
        """A number that changes whenever anyone commits. It takes microseconds."""
        with self._watch_lock:
            self._watch_cursor.execute("PRAGMA data_version")
            return self._watch_cursor.fetchall()[0][0]

    def close(self) -> None:
        with self._write_lock:
            self._watcher.close()
            self._engine.dispose()

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "app.store:migrations")
        with self.write() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")


def _configure_sqlite(connection: SqliteConnection, _: object) -> None:
    # Left to itself, the driver would run schema changes outside the transaction.
    connection.isolation_level = None
    connection.execute("PRAGMA synchronous=FULL")
    connection.execute("PRAGMA foreign_keys=ON")
