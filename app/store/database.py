"""What the store needs of a database, and its failures as errors for users."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from sqlalchemy import Connection, Engine, exc

from pricefit.errors import (
    DISK_FULL,
    ConflictError,
    ExhaustedError,
    InvalidInputError,
    UnavailableError,
    clip,
)

READ_ONLY = "read_only_store", "The store is read-only. It serves prices, and cannot be changed."
# SQLite's error names and PostgreSQL's SQLSTATEs. A shared index that cannot grow is an I/O error.
FULL_CODES = ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE", "53100")
READ_ONLY_CODES = ("SQLITE_READONLY", "25006")
NO_RIGHTS_CODES = ("42501", "3F000")


class Database(ABC):
    """Writers take turns, so what a transaction has read stays true until it commits."""

    _engine: Engine

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with _translated(), self._connect() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends."""
        with _translated(), self._exclusive() as connection:
            yield connection

    def close(self) -> None:
        self._engine.dispose()

    def last_commit(self) -> int | None:
        """A number that changes with every commit, if one can be had in microseconds."""
        return None

    def erase_deleted(self, *, thoroughly: bool = False) -> None:  # noqa: B027
        """Remove deleted rows' bytes from the files, where that is up to us."""

    def private_copy(self) -> AbstractContextManager[Connection] | None:
        """A transaction on a copy that reads use from now on, if the database can make one."""
        return None

    def back_up(self, destination: Path) -> None:
        raise InvalidInputError("not_sqlite", "Back up a PostgreSQL store with pg_dump.")

    def _connect(self) -> Connection:
        return self._engine.connect()

    @abstractmethod
    def _exclusive(self) -> AbstractContextManager[Connection]: ...


def driver_message(error: BaseException) -> str:
    """One line. Of several hosts' failures, a server's refusal says more than a silence."""
    lines = str(getattr(error, "orig", None) or error).splitlines() or [""]
    line = next((line for line in lines if "FATAL:" in line), lines[0])
    return clip(line.rpartition("FATAL:")[2].strip(" ."), 300)


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except exc.SQLAlchemyError as error:
        cause = getattr(error, "orig", None)
        code = getattr(cause, "sqlite_errorname", getattr(cause, "sqlstate", None)) or ""
        if code in FULL_CODES:
            raise ExhaustedError(*DISK_FULL) from error
        if code.startswith(READ_ONLY_CODES):
            raise ConflictError(*READ_ONLY) from error
        if code in NO_RIGHTS_CODES:
            raise ConflictError(
                "no_rights",
                f"PostgreSQL: {driver_message(error)}. pricefit's user needs USAGE and CREATE on "
                "the schema, and must own pricefit's tables.",
            ) from error
        if isinstance(error, exc.OperationalError | exc.InterfaceError | exc.TimeoutError):
            detail = "The database cannot be reached or written. Try again shortly."
            raise UnavailableError("store_unavailable", detail) from error
        raise
