"""A mistake in the set-up gets one line that names it."""

import subprocess
import sys
from contextlib import closing

import pytest
from alembic import command, config
from sqlalchemy import inspect

from app.store.opening import open_database
from tests.samples import houses
from tests.servers import ROOT, Server, environment, free_port, run_cli


def only_line(run):
    assert run.returncode == 1
    (line,) = run.stderr.splitlines()
    assert "again" not in line
    return line


def tables(url):
    with closing(open_database(url)) as database, database.read() as connection:
        return set(inspect(connection).get_table_names())


@pytest.mark.parametrize(
    ("right", "wrong", "says"),
    [
        ("test@", "guest:wrong-password@", 'password authentication failed for user "guest"'),
        ("test@", "guest@", "no password supplied"),
        ("/store", "/missing", "does not exist"),
        ("test@", "guest:right-password@", "CREATE on the schema"),
    ],
)
def test_postgres_says_why_it_refuses(tmp_path, postgres, right, wrong, says):
    url = postgres.new_database()
    postgres.execute(url.rpartition("/")[2], "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    line = only_line(run_cli(tmp_path, "serve", database_url=url.replace(right, wrong)))
    assert says in line
    assert "-password" not in line


def test_so_it_does_under_uvicorn_s_own_command(tmp_path, postgres):
    url = postgres.new_database().replace("/store", "/missing")
    command = [sys.executable, "-m", "uvicorn", "app.main:app", "--port", str(free_port())]
    run = subprocess.run(
        command, cwd=tmp_path, env=environment(database_url=url), capture_output=True, text=True
    )
    assert run.returncode and "does not exist" in run.stderr
    assert "Traceback" not in run.stderr


def test_a_missing_driver_names_the_extra(tmp_path, postgres):
    (tmp_path / "psycopg.py").write_text("raise ModuleNotFoundError")
    settings = environment(database_url=postgres.new_database())
    run = subprocess.run(
        [sys.executable, "-m", "app", "serve"],
        cwd=tmp_path,
        env=settings | {"PYTHONPATH": f"{tmp_path}:{ROOT}"},
        capture_output=True,
        text=True,
    )
    assert "[postgres]" in only_line(run)


def test_of_several_hosts_the_one_that_answers_is_used(tmp_path, postgres):
    url = postgres.new_database().replace("@", f"@127.0.0.1:{free_port()},")
    with Server(tmp_path, database_url=url) as server:
        assert server.api.ask(server.api.train(houses()), size=2000)["prediction"] > 0


def test_another_application_s_version_table_is_left_alone(postgres):
    url = postgres.new_database()
    theirs = "CREATE TABLE alembic_version AS SELECT 'ae1027a6acf' AS version_num"
    postgres.execute(url.rpartition("/")[2], theirs)
    assert {"alembic_version", "pricefit_version", "models"} <= tables(url)
    with closing(open_database(url)) as database, database.read() as connection:
        assert connection.exec_driver_sql("TABLE alembic_version").all() == [("ae1027a6acf",)]


def test_the_first_version_s_version_table_is_given_up(postgres):
    url = postgres.new_database()
    with closing(open_database(url)) as database, database.write() as connection:
        connection.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", "app.store:migrations")
        command.upgrade(settings, "0002")
        connection.exec_driver_sql("ALTER TABLE pricefit_version RENAME TO alembic_version")
        connection.exec_driver_sql("ALTER INDEX pricefit_version_pkc RENAME TO alembic_version_pkc")
    assert tables(url) & {"alembic_version", "pricefit_version"} == {"pricefit_version"}


def test_another_application_s_table_of_the_same_name_is_named(tmp_path, postgres):
    url = postgres.new_database()
    postgres.execute(url.rpartition("/")[2], "CREATE TABLE jobs (title text)")
    assert "(jobs)" in only_line(run_cli(tmp_path, "serve", database_url=url))
