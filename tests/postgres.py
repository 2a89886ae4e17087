"""A PostgreSQL server of the tests' own."""

import os
import shutil
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import psycopg
import pytest

from tests.servers import free_port


class Postgres:
    def __init__(self):
        found = shutil.which("initdb") or max(
            Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
        )
        if not found:
            pytest.skip("PostgreSQL is not installed, so the store was tested on SQLite alone")
        self._programs, self._port, self._numbers = Path(found).parent, free_port(), count()
        # It refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        self._folder = tempfile.mkdtemp()
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--auth=trust", "--username=test", "--encoding=UTF8", "--no-sync")
        rules = Path(self._folder, "pg_hba.conf")
        rules.write_text("host all guest 127.0.0.1/32 scram-sha-256\n" + rules.read_text())
        self.start()
        self.execute("postgres", "CREATE USER guest PASSWORD 'right-password'")

    def start(self):
        options = f"-p {self._port} -k {self._folder} -h 127.0.0.1"
        self._run("pg_ctl", "start", "--wait", "--log", f"{self._folder}/log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=fast")

    def remove(self):
        self.stop()
        shutil.rmtree(self._folder)

    def new_database(self):
        name = f"store{next(self._numbers)}"
        self.execute("postgres", f"CREATE DATABASE {name}")
        return self._url(name)

    def execute(self, database, statement):
        with psycopg.connect(self._url(database), autocommit=True) as connection:
            connection.execute(statement)

    def _url(self, database):
        return f"postgresql://test@127.0.0.1:{self._port}/{database}"

    def _run(self, program, *arguments):
        command = [self._programs / program, "--pgdata", self._folder, *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, capture_output=True)
