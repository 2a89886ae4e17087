"""Training on a real Dask scheduler with two worker processes."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose
from pytest import approx

from tests.samples import houses, theta_of
from tests.servers import environment, eventually, free_port, run_cli


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    (folder / "sales").mkdir()
    for part in range(12):
        houses(2000, part).write_parquet(folder / f"sales/{part:02}.parquet")
    return folder


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        yield client


def train(folder, *options):
    run = run_cli(folder, "train", "sales/*.parquet", "--json", *options)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def tasks_done(client):
    return client.run(lambda dask_worker: dask_worker.state.executed_count)


def test_the_cluster_gives_the_local_model(folder, client):
    local, remote = train(folder), train(folder, "--cluster", client.scheduler.address)
    assert remote["rows"] == 24_000
    assert_allclose(theta_of(remote), theta_of(local), rtol=1e-9)
    assert remote["metrics"]["validation"]["rmse"] == approx(
        local["metrics"]["validation"]["rmse"], rel=1e-9
    )
    assert min(tasks_done(client).values()) > 0


def test_also_when_a_worker_is_killed_mid_run(folder, client):
    # Huber's loss takes a dozen passes more, so the kill cannot come too late.
    options = ["--loss", "huber", "--where", "size>700"]
    before, victim = sum(tasks_done(client).values()), min(client.run(os.getpid).values())
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(train, folder, *options, "--cluster", client.scheduler.address)
        eventually(lambda: sum(tasks_done(client).values()) > before + 15 or running.done())
        assert not running.done(), running.result()
        os.kill(victim, signal.SIGKILL)
    assert_allclose(theta_of(running.result()), theta_of(train(folder, *options)), rtol=1e-9)


@pytest.mark.parametrize("lacking", ["scheduler", "worker"])
def test_a_machine_without_pricefit_is_named(folder, tmp_path, lacking):
    (tmp_path / "hidden").mkdir()
    (tmp_path / "hidden/pricefit.py").write_text("raise ModuleNotFoundError")
    port = str(free_port())
    address = f"tcp://127.0.0.1:{port}"
    arguments = {"scheduler": ["--port", port], "worker": [address, "--no-nanny"]}
    with ExitStack() as running:
        for role, own in arguments.items():
            command = [sys.executable, "-m", "dask", role, *own, "--host", "127.0.0.1"]
            command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            path = {"PYTHONPATH": str(tmp_path / "hidden")} if role == lacking else {}
            process = subprocess.Popen(command, cwd=tmp_path, env=environment() | path)
            running.enter_context(process)
            running.callback(process.kill)
        run = run_cli(folder, "train", "sales/*.parquet", "--cluster", address)
    (line,) = run.stderr.splitlines()
    assert f"The Dask {lacking}" in line
    assert "has no pricefit" in line
