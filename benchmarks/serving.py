"""Predictions through HTTP, from one worker with its access check, metrics and log on."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from urllib.parse import urlencode

import httpx
import numpy as np
import orjson
import pandas as pd
from sklearn.linear_model import LinearRegression

from benchmarks.boosting import BOOSTERS, prepared
from benchmarks.harness import heading, post_file, race, row, sales
from benchmarks.peers import servers
from benchmarks.tables import DEVELOPMENT
from tests.servers import Server

PEERS = {
    "uvicorn, with an empty application": partial(servers.under_uvicorn, "empty"),
    "FastAPI + scikit-learn": partial(servers.under_uvicorn, "by_hand"),
    "MLServer": servers.mlserver,
    "MLflow": servers.mlflow,
    "BentoML": servers.bentoml,
}
REPORT = """done = function(all, waits) print(
  all.requests / all.duration * 1e6, waits:percentile(50) / 1e3, waits:percentile(99) / 1e3) end"""


def load(folder, url, body=None, connections=32, seconds=2):
    """Requests a second under wrk, and the median and 99th percentile of their waits in ms."""
    script = folder / "request.lua"
    post = f"wrk.method = 'POST'; wrk.body = '{json.dumps(body)}'; "
    post += "wrk.headers['Content-Type'] = 'application/json'; "
    script.write_text(post * bool(body) + REPORT)
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "-s", script, url]
    report = subprocess.check_output(command, text=True)
    assert "Non-2xx" not in report, report
    return [*map(float, report.splitlines()[-1].split())]


def single(folder, server):
    def ours(table):
        model = server.api.train(table, auto=False)
        asked = table.drop("price").row(0, named=True)
        return f"{server.url}/predict?{urlencode(asked | {'model_id': model['id']})}", None

    requests = {
        "pricefit, one feature": ours(sales(1000, 1)),
        "pricefit, 80 features": ours(sales(5000, 77, categories=True)),
    }
    with ExitStack() as running:
        requests |= {name: running.enter_context(peer(folder)) for name, peer in PEERS.items()}
        os.sync()  # a peer that was just installed would keep the disk busy
        # They take turns, because a shared machine's speed drifts from minute to minute.
        rounds = [[load(folder, *each)[0] for each in requests.values()] for _ in range(5)]
    rates = np.median(rounds, axis=0)
    heading("GET /predict, plain line", "requests a second", "the first row is")
    for name, found in zip(requests, rates, strict=True):
        row(name, f"{found:,.0f}", f"{rates[0] / found:.1f}× that")


def many(folder, server):
    table = sales(1_000_000, 15)
    server.api.train(table.head(10_000), alias="default", auto=False)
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


def beside_boosting(folder, server):
    """King County: one quote, and a file of 200,000 rows. Both models are the accuracy test's."""
    table = next(each for each in DEVELOPMENT if each.title == "kc_house_data")
    seen, unseen, _ = table.split()
    model = server.api.train(seen)
    assert "comparables" in model["auto"]["chosen"]
    x = prepared(seen.drop("price"))
    booster = BOOSTERS["LightGBM"](x, np.log(table.prices(seen)))
    booster.save_model(folder / "booster.txt")
    asked = seen.drop("price").row(0, named=True) | {"model_id": model["id"]}
    with servers.under_uvicorn("boosted", folder, urlencode(dict(x.iloc[0]))) as (peer, _):
        urls = f"{server.url}/predict?{urlencode(asked)}", peer
        rounds = [[[load(folder, url, None, n) for url in urls] for n in (32, 1)] for _ in range(3)]
    together, alone = np.median(rounds, axis=0)

    rows = unseen.drop("price").sample(200_000, with_replacement=True, seed=0)
    rows.write_csv(path := folder / "unpriced.csv")

    def with_pandas():
        rows = pd.read_csv(path, engine="pyarrow")
        days = pd.to_datetime(rows["date"], format="%Y%m%dT%H%M%S").dt.floor("D")
        values = rows.assign(date=(days - pd.Timestamp(0)).dt.days).to_numpy()
        rows.assign(prediction=np.exp(booster.predict(values))).to_csv(folder / "priced.csv")

    ours = partial(post_file, f"{server.url}/predict/file", path, model_id=model["id"])
    heading("default model, with comparables", "pricefit", "FastAPI or pandas + LightGBM")
    row("requests a second, 32 connections", *(f"{each:,.0f}" for each in together[:, 0]))
    row("median wait, one connection", *(f"{each:.2f} ms" for each in alone[:, 1]))
    row("a file of 200,000 rows", *(f"{each:.1f} s" for each in race(ours, with_pandas, runs=1)))


def while_training(folder, server):
    url = f"{server.url}/models/{server.api.train(sales(1000, 1))['id']}/predict?x0=100"
    sales(1_000_000, 10, categories=True).write_csv(path := folder / "sales.csv")
    heading("GET /predict, 64 connections", "requests a second", "median", "p99")
    for name, trainings in (("idle", 0), ("during two default trainings of 1M rows", 2)):
        with ThreadPoolExecutor() as pool:
            running = [
                pool.submit(post_file, f"{server.url}/train", path) for _ in range(trainings)
            ]
            rate, *waits = load(folder, url, None, 64, seconds=8)
            assert not any(each.done() for each in running), "the trainings were too short"
        row(name, f"{rate:,.0f}", *(f"{wait:.1f} ms" for wait in waits))


def run(folder):
    with Server(folder) as server:
        for part in (single, beside_boosting, many, while_training):
            part(folder, server)
