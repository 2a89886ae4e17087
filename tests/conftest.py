import os
import re
from pathlib import Path

import pytest
from hypothesis import settings

from tests.postgres import Postgres
from tests.servers import Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public reference files, which are not part of the project."""
    folder = os.environ.get("PRICEFIT_TEST_DATA")
    if not folder:
        pytest.skip("set PRICEFIT_TEST_DATA to the folder of reference files")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running
    assert not re.search('Traceback|Warning|"fault"', running.log.read_text())


@pytest.fixture(scope="session")
def api(server):
    """A client of one server that the tests share, so they name the model they mean."""
    return server.api


@pytest.fixture(scope="session")
def postgres():
    running = Postgres()
    yield running
    running.remove()
