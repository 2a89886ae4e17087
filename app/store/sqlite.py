"""The store as a SQLite file, which several processes may share."""

import errno
import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock

from filelock import FileLock
from sqlalchemy import Connection, Engine, NullPool, QueuePool, create_engine, exc

from app.scratch import draft_of
from app.store.database import READ_ONLY, Database
from pricefit.errors import DISK_FULL, ConflictError, ExhaustedError, PricefitError

# Models hold training rows.
PRIVATE = 0o600
PRAGMAS = "busy_timeout=30000", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"


class Sqlite(Database):
    """If the disk is full or read-only, it still reads."""

    def __init__(self, path: Path) -> None:
        self._path = path = path.resolve()
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            # Closing any handle of a file drops the process's locks on it, so never reopen one.
            with suppress(FileExistsError):
                path.touch(mode=PRIVATE, exist_ok=False)
        self._engine = create_engine(
            "sqlite://", creator=self._open, poolclass=QueuePool, max_overflow=-1
        )
        self._unshared = create_engine("sqlite://", creator=self._open_unshared, poolclass=NullPool)
        self._copy: Engine | None = None
        # SQLite before 3.51.3 can corrupt its log when two processes write and checkpoint at once.
        self._process_lock = FileLock(f"{path}.lock", poll_interval=0.002)
        self._thread_lock, self._watch_lock = Lock(), Lock()
        self._watcher: sqlite3.Connection | None = None
        with suppress(PricefitError, sqlite3.OperationalError), self._locked():
            self._watcher = self._open(pragmas=(*PRAGMAS, "journal_mode=WAL"))

    def last_commit(self) -> int | None:
        if self._watcher is None:
            return None
        with self._watch_lock:
            return self._watcher.execute("PRAGMA data_version").fetchall()[0][0]

    def erase_deleted(self, *, thoroughly: bool = False) -> None:
        """`secure_delete` has zeroed the pages, but the log still holds their earlier versions.

        `thoroughly` rewrites the file, for what was deleted without `secure_delete`.
        """
        with self._locked():
            if thoroughly:
                self._try("VACUUM")
            self._try("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def private_copy(self) -> Iterator[Connection]:
        address = f"file:/{secrets.token_hex(8)}?vfs=memdb"
        copy = create_engine(f"sqlite:///{address}&uri=true", max_overflow=-1)
        with copy.begin() as connection:
            with self.read() as original:
                original.exec_driver_sql("VACUUM INTO ?", (address,))
            yield connection
        self._copy = copy

    def back_up(self, destination: Path) -> None:
        """A consistent copy, made while others read and write. It appears whole or not at all."""
        if destination.exists():
            raise ConflictError("file_exists", f"{destination} exists. Choose a new name.")
        with draft_of(destination) as copy, self.read() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(copy),))
            with copy.open("rb") as file:
                os.fsync(file.fileno())
            copy.chmod(PRIVATE)

    def close(self) -> None:
        with suppress(PricefitError), self._locked():
            if self._watcher:
                self._watcher.close()
            super().close()

    def _connect(self) -> Connection:
        try:
            return (self._copy or self._engine).connect()
        except exc.OperationalError:
            return self._unshared.connect()

    @contextmanager
    def _exclusive(self) -> Iterator[Connection]:
        if self._copy:
            raise ConflictError(*READ_ONLY)
        with self._locked():
            try:
                with self._engine.begin() as connection:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                    yield connection
            except exc.OperationalError:
                # A write that filled the disk gives the space back. That takes none, because
                # every commit before it has been checkpointed.
                self._try("PRAGMA wal_checkpoint(TRUNCATE)")
                raise
            self._try("PRAGMA wal_checkpoint(PASSIVE)")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with self._thread_lock:
            try:
                self._process_lock.acquire()
            except OSError as error:
                full = error.errno in (errno.ENOSPC, errno.EDQUOT)
                raise ExhaustedError(*DISK_FULL) if full else ConflictError(*READ_ONLY) from None
            try:
                yield
            finally:
                self._process_lock.release()

    def _try(self, upkeep: str) -> None:
        with suppress(exc.OperationalError), self._engine.connect() as connection:
            connection.exec_driver_sql(upkeep)

    def _open(self, options: str = "", pragmas: tuple[str, ...] = PRAGMAS) -> sqlite3.Connection:
        # With an isolation level, the driver would run schema changes outside the transaction.
        uri = f"{self._path.as_uri()}?{options}"
        connection = sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)
        # Reading the schema's version fails now if no later read could work.
        for pragma in (*pragmas, "schema_version"):
            connection.execute(f"PRAGMA {pragma}").fetchall()
        return connection

    def _open_unshared(self) -> sqlite3.Connection:
        """For reading where the log's shared index cannot be created. Then nobody can write."""
        log = Path(f"{self._path}-wal")
        if not (log.exists() and log.stat().st_size):
            return self._open("immutable=1", ())
        # In this mode SQLite indexes the log in its own memory.
        return self._open("mode=ro&vfs=unix-none", ("locking_mode=EXCLUSIVE",))
