"""Predictions through HTTP, from one worker with its access check, metrics and log on."""

import json
import os
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from http.client import HTTPConnection
from urllib.parse import urlencode

import httpx
import numpy as np
import orjson
import pandas as pd
from sklearn.linear_model import LinearRegression

from benchmarks.harness import RUNS, heading, post_file, race, row, sales
from benchmarks.peers import servers
from tests.api.test_auto import market
from tests.servers import Server

PEERS = {
    "uvicorn, with an empty application": partial(servers.under_uvicorn, "empty"),
    "FastAPI + scikit-learn": partial(servers.under_uvicorn, "by_hand"),
    "MLServer": servers.mlserver,
    "MLflow": servers.mlflow,
    "BentoML": servers.bentoml,
}


def rate(folder, url, body=None):
    """Requests a second under wrk with 32 connections."""
    script = folder / "request.lua"
    post = f"wrk.method = 'POST'; wrk.body = '{json.dumps(body)}'; "
    script.write_text(post + "wrk.headers['Content-Type'] = 'application/json'" if body else "")
    report = subprocess.check_output(["wrk", "-t1", "-c32", "-d2s", "-s", script, url], text=True)
    assert "Non-2xx" not in report, report
    return float(re.search(r"Requests/sec:\s+(\S+)", report)[1])


def single(folder, server):
    def ours(table, **options):
        model, asked = server.api.train(table, **options), table.drop("price").row(0, named=True)
        return f"{server.url}/predict?{urlencode(asked | {'model_id': model['id']})}", None

    requests = {
        "pricefit, one feature": ours(sales(1000, 1)),
        "pricefit, 80 features": ours(sales(5000, 77, categories=True)),
        "pricefit, auto with places, words and interactions": ours(market(20_000, 0), auto=True),
    }
    with ExitStack() as running:
        requests |= {name: running.enter_context(peer(folder)) for name, peer in PEERS.items()}
        os.sync()  # a peer that was just installed would keep the disk busy
        # They take turns, because a shared machine's speed drifts from minute to minute.
        rounds = [[rate(folder, *each) for each in requests.values()] for _ in range(RUNS)]
    rates = np.median(rounds, axis=0)
    heading("GET /predict", "requests a second", "the first row is")
    for name, found in zip(requests, rates, strict=True):
        row(name, f"{found:,.0f}", f"{rates[0] / found:.1f}× that")


def many(folder, server):
    table = sales(1_000_000, 15)
    server.api.train(table.head(10_000), alias="default")
    body = orjson.dumps({"rows": table.drop("price").head(10_000).to_dicts()})
    heading("many rows", "pricefit", "peer", "its time", "ratio")
    with (
        servers.under_uvicorn("by_hand", folder) as (url, _),
        httpx.Client(trust_env=False) as client,
    ):

        def post(url):
            client.post(
                url, content=body, headers={"Content-Type": "application/json"}
            ).raise_for_status()

        ours, theirs = race(partial(post, f"{server.url}/predict"), partial(post, url), runs=30)
    peer = "FastAPI + pydantic + pandas + scikit-learn"
    row(
        "POST /predict, 10,000 × 15",
        f"{ours * 1000:.0f} ms",
        peer,
        f"{theirs * 1000:.0f} ms",
        f"{theirs / ours:.1f}×",
    )

    table.drop("price").write_csv(path := folder / "unpriced.csv")
    line = LinearRegression().fit(
        table.drop("price").head(100).to_numpy(), table["price"].head(100)
    )

    def with_pandas():
        rows = pd.read_csv(path, engine="pyarrow")
        rows.assign(prediction=line.predict(rows.to_numpy())).to_csv(
            folder / "priced.csv", index=False
        )

    ours, theirs = race(partial(post_file, f"{server.url}/predict/file", path), with_pandas, runs=3)
    row(
        "POST /predict/file, 1M × 15",
        f"{ours:.2f} s",
        "pandas",
        f"{theirs:.2f} s",
        f"{theirs / ours:.1f}×",
    )


def while_training(folder, server, per_second=500, trainings=8):
    """Each wait counts from when the request was due, so a stall is not hidden by the queue."""
    model = server.api.train(sales(1000, 1))
    sales(1_000_000, 15).write_csv(path := folder / "sales.csv")
    connection, waits = HTTPConnection("127.0.0.1", server.port), []
    with ThreadPoolExecutor(1) as pool:
        running = [pool.submit(post_file, f"{server.url}/train", path) for _ in range(trainings)]
        due = time.perf_counter()
        while not running[-1].done():
            time.sleep(max(due - time.perf_counter(), 0))
            connection.request("GET", f"/models/{model['id']}/predict?x0=100")
            response = connection.getresponse()
            assert response.read() and response.status == 200
            waits.append(time.perf_counter() - due)
            due += 1 / per_second
    for training in running:
        training.result()
    heading("GET /predict while 1M rows train", "requests", "median", "p99", "longest")
    figures = (f"{wait * 1000:.1f} ms" for wait in np.quantile(waits, [0.5, 0.99, 1]))
    row(f"{per_second} a second", f"{len(waits):,}", *figures)


def run(folder):
    with Server(folder) as server:
        for part in (single, many, while_training):
            part(folder, server)
