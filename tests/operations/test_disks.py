"""Full and read-only disks, backups, and what is left on disk after a deletion."""

import gzip
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import numpy as np
import pytest

from tests.operations.test_jobs import ENDLESS, once, start
from tests.samples import houses, with_buyers
from tests.servers import Server, as_file, environment, eventually, problem, run_cli
from tests.store.test_version_1 import FIXTURE

HOUSES = as_file(houses())
VERSION_1 = gzip.decompress((FIXTURE / "models.db.gz").read_bytes())


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    command = ["sh", "-c", 'mount -t tmpfs -o size=4m tmpfs "$0"', folder]
    if subprocess.run(command, capture_output=True).returncode:
        pytest.skip("a small disk cannot be mounted here")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk):
    with suppress(OSError), (disk / "filler").open("ab") as filler:
        filler.write(bytes(1 << 22))


def make_read_only(disk):
    subprocess.run(["mount", "-o", "remount,ro", disk], check=True)


def serving(disk):
    return Server(disk.parent, database_url=f"sqlite:///{disk}/models.db")


def assert_serves_prices(api, model, answer):
    assert api.ask(model, size=2000) == answer
    for count in (1, 30_000):
        assert len(api.ask_many(model, [{"size": 2000}] * count)) == count
    assert api.get("/models").json()["models"] == [model]
    assert api.read(model, "export")["summary"] == model
    assert api.get("/ready").is_success and api.get("/metrics").is_success


def test_a_full_disk_gives_a_clear_error_and_harms_nothing(disk, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(disk))
    wide = {f"x{at}": np.random.default_rng(at).normal(size=5) for at in range(1100)}
    with serving(disk) as server:
        api = server.api
        model = api.train(HOUSES)
        answer = api.ask(model, size=2000)
        too_big_to_store = api.upload("/train", wide, target="x0", penalty="ridge", alpha=1)
        assert problem(too_big_to_store, 507)["code"] == "disk_full"
        # The upload fits, and its answer does not.
        too_big_to_answer = api.upload("/predict/file", "size\n" + "2000\n" * 200_000)
        assert problem(too_big_to_answer, 507)["code"] == "disk_full"
        fill(disk)
        for path in ("/train", "/predict/file"):
            for table in (HOUSES, HOUSES * 300):
                assert problem(api.upload(path, table), 507)["code"] == "disk_full"
        assert_serves_prices(api, model, answer)
        (disk / "filler").unlink()
        api.train(HOUSES)
    with serving(disk) as server:
        assert server.api.ask(model, size=2000) == answer


@pytest.mark.parametrize("crashed", [True, False])
def test_it_starts_on_a_full_disk_and_recovers_when_there_is_room(disk, crashed):
    with serving(disk) as server:
        model = server.api.train(HOUSES)
        answer = server.api.ask(model, size=2000)
        if crashed:
            job = start(server.api, **ENDLESS)
            server.kill()
    if crashed:
        with closing(sqlite3.connect(disk / "models.db")) as database, database:
            database.execute("UPDATE jobs SET heard_at = heard_at - 60")
    fill(disk)
    with serving(disk) as server:
        assert_serves_prices(server.api, model, answer)
        assert problem(server.api.upload("/train", HOUSES), 507)["code"] == "disk_full"
        if crashed:
            assert once(server.api, job, "status", "failed")["error"]["code"] == "interrupted"
        (disk / "filler").unlink()
        newer = server.api.train(HOUSES)
        assert server.api.get("/predict?size=2000").json()["model_id"] == newer["id"]
    assert '"fault"' not in server.log.read_text()


@pytest.mark.parametrize("files", [[""], ["", "-wal"], ["", "-wal", "-shm"]], ids=str)
def test_a_read_only_store_serves_prices(tmp_path, disk, files):
    """With a log, the model is in the log alone, as after a crash."""
    store = tmp_path / "models_store/models.db"
    with Server(tmp_path) as server, closing(sqlite3.connect(store)) as reader:
        if "-wal" in files:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM models").fetchall()
        model = server.api.train(HOUSES)
        answer = server.api.ask(model, size=2000)
        for ending in files:
            shutil.copy(f"{store}{ending}", disk)
    make_read_only(disk)
    with serving(disk) as server:
        api = server.api
        assert_serves_prices(api, model, answer)
        assert len(api.price_file(model, HOUSES)) == 300
        for change in (api.upload("/train", HOUSES), api.delete(f"/models/{model['id']}")):
            assert problem(change, 409)["code"] == "read_only_store"
    assert "set PRICEFIT_API_KEY" in server.log.read_text()


@pytest.mark.parametrize("spoil", [fill, make_read_only])
def test_a_store_of_the_first_version_serves_though_it_cannot_be_upgraded(disk, spoil):
    (disk / "models.db").write_bytes(VERSION_1)
    spoil(disk)
    with serving(disk) as server:
        assert server.api.ask({"id": "plain"}, size=2000)["prediction"] > 0
        assert problem(server.api.delete("/aliases/plain"), 409)["code"] == "read_only_store"


def test_deleting_a_model_removes_its_bytes_while_the_server_runs(tmp_path):
    def on_disk():
        files = (tmp_path / "models_store").rglob("*")
        return b"".join(file.read_bytes() for file in files if file.is_file())

    # The first version deleted this row and left its bytes.
    (tmp_path / "models_store").mkdir()
    (tmp_path / "models_store/models.db").write_bytes(VERSION_1)
    with closing(sqlite3.connect(tmp_path / "models_store/models.db")) as database:
        database.executescript(
            "PRAGMA secure_delete=OFF;"
            f"INSERT INTO jobs VALUES ('j', '', '', 0, NULL, '{'a@example.org' * 9999}', '', 0);"
            "DELETE FROM jobs"
        )
    assert b"@example.org" in on_disk()
    with Server(tmp_path) as server:
        assert b"@example.org" not in on_disk()
        api = server.api
        models = [api.train(with_buyers(), categorical="buyer", auto=False) for _ in range(2)]
        models.append(api.train(with_buyers(), label="buyer"))
        prices = api.read(models[-1], "export")["sales"]["prices"][:40].encode()
        kept = api.train(HOUSES)
        assert b"@example.org" in on_disk()
        assert prices in on_disk()
        for model in models:
            assert api.delete(f"/models/{model['id']}").status_code == 204
        assert b"@example.org" not in on_disk()
        assert prices not in on_disk()
        assert api.ask(kept, size=2000)["prediction"] > 0


def test_a_backup_of_a_live_store_can_be_served(tmp_path):
    with Server(tmp_path) as server:
        model = server.api.train(HOUSES, alias="default")
        answer = server.api.ask(model, size=2000)
        assert run_cli(tmp_path, "backup", "copy.db").returncode == 0
        assert "exists" in run_cli(tmp_path, "backup", "copy.db").stderr
    with Server(tmp_path, database_url="sqlite:///copy.db") as server:
        assert server.api.get("/predict?size=2000").json() == answer


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_backup_leaves_nothing(tmp_path, interruption):
    (backups := tmp_path / "backups").mkdir()
    (tmp_path / "models.db").write_bytes(VERSION_1)
    settings = {"database_url": "sqlite:///models.db"}
    assert run_cli(tmp_path, "models", **settings).returncode == 0
    with closing(sqlite3.connect(tmp_path / "models.db")) as database:
        database.execute("CREATE TABLE ballast AS SELECT zeroblob(200000000) AS bytes")
    command = [sys.executable, "-m", "app", "backup", "backups/copy.db"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment(**settings)) as backup:
        eventually(lambda: any(backups.glob("*/draft")))
        backup.send_signal(interruption)
    assert backup.returncode != 0
    eventually(lambda: not any(backups.iterdir()), seconds=10)
    (tmp_path / "models.db").unlink()
