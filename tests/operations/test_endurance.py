"""Crashes and parallel workers. `make soak` runs these at full length."""

import os
import random
import re
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.samples import houses
from tests.servers import Server, as_file, eventually, problem

SOAK = bool(os.environ.get("PRICEFIT_TEST_SOAK"))
HOUSES = as_file(houses())


def test_kill_9_loses_no_acknowledged_model_and_leaves_no_half_of_one(tmp_path):
    acknowledged, pauses = {}, random.Random(0)

    def train_until_killed(server):
        with server.client() as api, suppress(httpx.TransportError):
            while True:
                model = api.train(HOUSES, alias="live", degree=3)
                acknowledged[model["id"]] = model

    for _ in range(50 if SOAK else 3):
        with Server(tmp_path, "--workers", "2") as server, ThreadPoolExecutor(4) as pool:
            enough = len(acknowledged) + 3
            trainers = [pool.submit(train_until_killed, server) for _ in range(4)]
            try:
                eventually(lambda enough=enough: len(acknowledged) >= enough)
                time.sleep(pauses.uniform(0, 0.3))
            finally:
                server.kill()
            for trainer in trainers:
                trainer.result()

    with closing(sqlite3.connect(tmp_path / "models_store/models.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        stored = [
            {"id": model_id}
            for (model_id,) in database.execute("SELECT id FROM models ORDER BY position")
        ]
    with Server(tmp_path) as server:
        assert [server.api.read(model) for model in acknowledged.values()] == [
            *acknowledged.values()
        ]
        assert len({server.api.ask(model, size=2000)["prediction"] for model in stored}) == 1
        assert server.api.get("/models/live").json()["id"] == stored[-1]["id"]
    print(f"{len(acknowledged)} models acknowledged, {len(stored)} stored")


def test_four_workers_give_no_error_and_no_stale_answer_and_count_every_request(tmp_path):
    with Server(tmp_path, "--workers", "4") as server:
        eventually(lambda: server.log.read_text().count("startup complete") == 4)
        deadline = time.monotonic() + (60 if SOAK else 6)

        def churn(alias):
            done, last = 0, None
            with server.client() as api:
                while time.monotonic() < deadline or done < 3:
                    model = api.train(HOUSES)
                    api.ask(model, size=2000)
                    assert api.put(f"/aliases/{alias}", json={"model_id": model["id"]}).is_success
                    for _ in range(4):
                        assert api.ask({"id": alias}, size=2000)["model_id"] == model["id"]
                    if last:
                        assert api.delete(f"/models/{last['id']}").status_code == 204
                        for _ in range(4):
                            problem(api.get(f"/models/{last['id']}/predict?size=2000"), 404)
                    last = model
                    assert api.get("/predict?size=2000").status_code == 200
                    done += 1
            return done

        with ThreadPoolExecutor(4) as pool:
            rounds = sum(pool.map(churn, "abcd"))
        pattern = r'_total\{method="GET",route="/models/\{id\}/predict",status="200"\} (.*)'
        eventually(
            lambda: float(re.search(pattern, server.api.get("/metrics").text)[1]) == 5 * rounds
        )
    assert '"fault"' not in server.log.read_text()
    with Server(tmp_path) as restarted:
        families = list(text_string_to_metric_families(restarted.api.get("/metrics").text))
    timed = {
        sample.labels.get("le", sample.name): sample.value
        for sample in families[1].samples
        if (sample.labels["method"], sample.labels["route"]) == ("PUT", "/aliases/{name}")
    }
    assert timed["0.0005"] <= timed["30.0"] == timed["pricefit_request_seconds_count"] == rounds
    assert timed["pricefit_request_seconds_sum"] > 0
    print(f"{rounds} rounds of train, promote, predict and delete")
