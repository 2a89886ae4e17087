"""Promotion, deletion and both keys, in each way that the service is deployed."""

from contextlib import ExitStack

import pytest

from tests.samples import with_buyers
from tests.servers import Server, eventually, problem

KEYS = {"api_key": "full", "read_key": "read"}
TRIES = 8


@pytest.fixture(params=["workers", "replicas", "root path"])
def deployment(request, tmp_path):
    """The server that takes the changes, the one that is asked, and their root path."""
    root = "/shop/prices" if request.param == "root path" else ""
    if request.param == "replicas":
        url = request.getfixturevalue("postgres").new_database()
        servers = [Server(tmp_path, database_url=url, **KEYS) for _ in range(2)]
    else:
        workers = "3" if request.param == "workers" else "1"
        servers = [Server(tmp_path, "--workers", workers, root_path=root, **KEYS)]
    with ExitStack() as running:
        for server in servers:
            running.enter_context(server)
        if request.param == "workers":
            eventually(lambda: servers[0].log.read_text().count("startup complete") == 3)
        yield servers[0], servers[-1], root
    assert not any('"fault"' in server.log.read_text() for server in servers)


def test_promotion_deletion_and_both_keys(deployment):
    writer, reader, root = deployment
    full, read = writer.client("full", root), reader.client("read", root)

    def settles(check):
        """Workers agree at once, and replicas after a poll."""
        if reader is not writer:
            eventually(check)
        assert all(check() for _ in range(TRIES))

    def answering():
        return read.get("/predict?size=2000").json().get("model_id")

    options = {"categorical": "buyer", "auto": False, "min_level_rows": 1}
    created = full.upload("/train", with_buyers(), alias="default", **options)
    old, new = created.json(), full.train(with_buyers(), degree=2, **options)
    assert created.headers["location"] == f"{root}/models/{old['id']}"
    settles(lambda: answering() == old["id"])

    promotion = {"model_id": new["id"]}
    problem(read.put("/aliases/default", json=promotion), 403)
    assert full.put("/aliases/default", json=promotion).is_success
    settles(lambda: answering() == new["id"])
    large = read.post("/predict", json={"rows": [{"size": 2000}] * 20_000}).json()
    assert (large["model_id"], len(large["predictions"])) == (new["id"], 20_000)

    for _ in range(TRIES):
        problem(read.get("/models/default/export"), 403)
        for path in ("/models", "/models/default", "/ui/models/default"):
            assert "example.org" not in read.get(path).raise_for_status().text
        for key in (None, "wrong"):
            problem(reader.client(key, root).get("/predict?size=2000"), 401)
    assert "example.org" in reader.client("full", root).get("/models/default/export").text

    problem(read.delete(f"/models/{old['id']}"), 403)
    problem(full.delete(f"/models/{new['id']}"), 409)
    assert full.delete(f"/models/{old['id']}").status_code == 204
    settles(lambda: read.get(f"/models/{old['id']}/predict?size=2000").status_code == 404)
    settles(lambda: read.get("/models").json()["total"] == 1)
