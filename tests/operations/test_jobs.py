import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.samples import houses
from tests.servers import Server, eventually, problem

HOUSES = houses()
WIDE = {f"x{at}": np.random.default_rng(at).normal(size=600) for at in range(400)}
# Several minutes of steps, unless it is stopped.
ENDLESS = {"target": "x0", "learning_rate": 1e-6, "max_iterations": 1_000_000, "folds": 20}


def start(api, table=WIDE, **options):
    response = api.upload("/train", table, background=True, **options)
    assert response.status_code == 202, response.text
    assert response.headers["location"] == f"/jobs/{response.json()['id']}"
    return response.headers["location"]


def once(api, job, key, *values):
    return eventually(lambda: (found := api.get(job).json())[key] in values and found)


def test_a_job_ends_with_its_model_or_its_error(api):
    job = start(api, HOUSES, alias="from-a-job")
    done = once(api, job, "status", "succeeded", "failed")
    assert (done["status"], done["progress"], done["error"]) == ("succeeded", 1, None)
    assert api.get("/models/from-a-job").json()["id"] == done["model_id"]
    assert problem(api.delete(job), 409)["code"] == "job_ended"

    failed = once(api, start(api, HOUSES, target="colour"), "status", "succeeded", "failed")
    assert (failed["error"]["code"], failed["model_id"]) == ("unknown_column", None)
    assert problem(api.get("/jobs/none"), 404)["code"] == "job_not_found"


def test_the_queue_is_bounded_and_cancelling_frees_it(tmp_path):
    with Server(tmp_path, training_processes=1, max_queued=1) as server:
        api = server.api
        running, queued = start(api, **ENDLESS), start(api, **ENDLESS)
        assert 0 < once(api, running, "stage", "fitting")["progress"] < 1
        assert api.get(queued).json()["status"] == "queued"
        busy = api.upload("/train", HOUSES)
        assert problem(busy, 503)["code"] == "busy"
        assert busy.headers["retry-after"]
        assert api.upload("/inspect", HOUSES).status_code == 200

        before = set(server.children())
        for job in (queued, running):
            assert api.delete(job).json()["status"] == "cancelled"
        eventually(lambda: before - set(server.children()))
        model = api.train(HOUSES)
        assert api.get("/models").json()["models"] == [model]
        assert api.get(running).json()["status"] == "cancelled"


def test_a_job_is_cancelled_through_another_server(tmp_path):
    with Server(tmp_path) as first, Server(tmp_path) as second:
        job = start(first.api, **ENDLESS)
        once(second.api, job, "stage", "fitting")
        before = set(first.children())
        second.api.delete(job)
        eventually(lambda: before - set(first.children()))


def test_a_job_whose_process_dies_fails_and_predictions_go_on(tmp_path):
    with Server(tmp_path) as server:
        api = server.api
        model, job = api.train(HOUSES), start(api, **ENDLESS)
        once(api, job, "stage", "fitting")
        for child in server.children():
            if sys.platform == "linux":
                assert Path(f"/proc/{child}/oom_score_adj").read_text() == "1000\n"
            os.kill(child, signal.SIGKILL)
        assert once(api, job, "status", "failed")["error"]["code"] == "out_of_memory"
        assert len(api.price_file(model, HOUSES)) == 300
        api.train(HOUSES)


@pytest.mark.parametrize("restarted", [True, False])
def test_a_job_whose_server_dies_fails(tmp_path, restarted):
    with Server(tmp_path) as bystander:
        with Server(tmp_path) as server:
            job = start(server.api, **ENDLESS)
            once(server.api, job, "stage", "fitting")
            server.process.kill()
            eventually(lambda: not server.children())
        if restarted:
            with Server(tmp_path) as successor:
                assert successor.api.get(job).json()["status"] == "failed"
        assert once(bystander.api, job, "status", "failed")["error"]["code"] == "interrupted"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_training_that_runs_out_of_memory_takes_nothing_with_it(tmp_path):
    table = {f"x{at}": np.random.default_rng(at).normal(size=60) for at in range(4500)}
    with Server(tmp_path, max_task_memory_bytes=1_500_000_000) as server:
        model = server.api.train(HOUSES)
        response = server.api.upload("/train", table, target="x0", penalty="ridge", folds=20)
        assert problem(response, 507)["code"] == "out_of_memory"
        assert server.api.ask(model, size=1000)["prediction"] > 0
        server.api.train(HOUSES)


def test_shutting_down_lets_a_job_finish_and_leaves_nothing_behind(tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    with Server(tmp_path) as server:
        job = start(server.api, **ENDLESS | {"max_iterations": 1000})
        os.killpg(server.process.pid, signal.SIGTERM)
        server.process.wait(60)
        assert server.children() == []
    assert list(temporary.iterdir()) == []
    with Server(tmp_path) as server:
        assert server.api.get(job).json()["status"] == "succeeded"
