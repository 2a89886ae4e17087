"""The store in PostgreSQL, which replicas may share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from sqlalchemy import URL, Connection, create_engine, exc, make_url

from app.store.database import Database, driver_message
from pricefit.errors import InvalidInputError

# "pricefit" as a number: the key of the lock that writers take in turn.
WRITER_LOCK = int.from_bytes(b"pricefit")
# A database that has gone quiet should fail a request in seconds, not hold it.
TIMEOUTS = {"connect_timeout": "3", "tcp_user_timeout": "10000"}
SEVERAL_HOSTS = re.compile(r"([^/]+//(?:[^@]*@)?)([^/?@]*,[^/?@]*)([/?][^@]*)?")


class Postgres(Database):
    def __init__(self, address: str) -> None:
        url = _parse(address)
        url = url.set(drivername="postgresql+psycopg", query=TIMEOUTS | dict(url.query))
        try:
            self._engine = create_engine(url, pool_pre_ping=True, hide_parameters=True)
            self._engine.connect().close()
        except ImportError:
            detail = "PostgreSQL needs its driver: install pricefit with the extra [postgres]."
            raise InvalidInputError("no_driver", detail) from None
        except exc.DBAPIError as error:
            detail = f"PostgreSQL: {driver_message(error)}. Check PRICEFIT_DATABASE_URL."
            raise InvalidInputError("invalid_setting", detail) from None

    @contextmanager
    def _exclusive(self) -> Iterator[Connection]:
        with self._engine.begin() as connection:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({WRITER_LOCK})")
            yield connection


def _parse(address: str) -> URL:
    """SQLAlchemy takes libpq's list of hosts only in the query."""
    if not (found := SEVERAL_HOSTS.fullmatch(address)):
        return make_url(address)
    url = make_url(found[1] + (found[3] or ""))
    hosts = [urlsplit(f"//{host}") for host in found[2].split(",")]
    listed = {
        "host": ",".join(host.hostname or "" for host in hosts),
        "port": ",".join(str(host.port or 5432) for host in hosts),
        "target_session_attrs": "read-write",
    }
    return url.set(query=listed | dict(url.query))
