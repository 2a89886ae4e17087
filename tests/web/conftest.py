import re

import pytest

from tests.browser import open_browser, open_page
from tests.servers import Server


@pytest.fixture(scope="session")
def own_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("web")) as running:
        yield running
    assert not re.search('Traceback|Warning|"fault"', running.log.read_text())


@pytest.fixture
def store(own_server):
    """A client of a server with no models."""
    api = own_server.api
    for alias in api.get("/aliases").json()["aliases"]:
        api.delete(f"/aliases/{alias['name']}").raise_for_status()
    for model in api.get("/models").json()["models"]:
        api.delete(f"/models/{model['id']}").raise_for_status()
    return api


@pytest.fixture(scope="module")
def browser():
    with open_browser() as running:
        yield running


@pytest.fixture
def page(browser, own_server, store):
    with open_page(own_server, browser) as opened:
        yield opened
