"""How long other requests wait, and what memory it takes, while one large request is handled."""

import re
import subprocess
import time
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path

import polars as pl

import pricefit
from benchmarks.harness import heading, row, sales
from tests.servers import Server

SALE = b'{"x0":101.5,"district":"Hillside"},'
MEGABYTE = 1_000_000


def repeated(start, item, end, megabytes):
    return start + item * (megabytes * MEGABYTE // len(item)) + end


def requests(folder, api):
    """Each case's name, path and body."""
    api.train(sales(200, 1000), alias="wide", penalty="ridge", alpha=1, folds=0)
    for size in (34, 171):
        yield f"{size} MB of sales to import", "/models/import", repeated(b"[", SALE, b"{}]", size)
    yield "63 MB batch, too many rows", "/predict", repeated(b'{"rows":[', SALE, b"{}]}", 63)
    for explain in ("false", "true"):
        start = b'{"model_id":"wide","explain":%b,"rows":[' % explain.encode()
        body = start + b'{"x0":101.5},' * 99_999 + b'{"x0":99}]}'
        yield f"100,000 one-field rows, 1,000 features, explain={explain}", "/predict", body
    rows = sales(100_000, 45).drop("price").write_json().encode()
    yield "100,000 rows of 45 fields", "/predict", b'{"model_id":"wide","rows":%b}' % rows
    pricefit.train(many := sales(100_000, 10, categories=True)).save(saved := folder / "model")
    yield "a default model with 100,000 sales to import", "/models/import", saved.read_bytes()
    api.put("/aliases/automatic", json={"model_id": api.get("/models").json()["models"][0]["id"]})
    for count, near in ((10, 5), (10_000, 5), (100_000, 0)):
        rows = many[:count].drop("price", "x1").write_json().encode()
        body = b'{"model_id":"automatic","comparables":%d,"rows":%b}' % (near, rows)
        yield f"{count:,} rows for that model, comparables={near}", "/predict", body
    table = sales(1000, 1).with_columns(town=pl.lit("Leeds")).write_csv().encode()
    yield "a 100 MB cell", "/train", table + b"1,2," + b"x" * 100 * MEGABYTE + b"\n"
    text = pl.Series(["x" * 8000], dtype=pl.Categorical).new_from_index(0, MEGABYTE)
    pl.DataFrame({"town": text, "price": 1}).write_parquet(folder / "bomb", row_group_size=MEGABYTE)
    yield "a Parquet file that unpacks to 8 GB", "/train", (folder / "bomb").read_bytes()
    yield "100 MB of line ends", "/inspect", b"\r\n" * 50 * MEGABYTE


def peak(pids):
    """The largest peak of resident memory since the last call, in MB."""
    peaks = [0]
    for pid in pids:
        with suppress(OSError, TypeError):  # it has just ended
            peaks.append(
                int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
            )
            Path(f"/proc/{pid}/clear_refs").write_text("5")
    return max(peaks) // 1000


def longest_wait(server, running):
    connection, waits = HTTPConnection("127.0.0.1", server.port), []
    while running.poll() is None:
        for path in ("/health", "/models/default/predict?x0=100"):
            started = time.perf_counter()
            connection.request("GET", path)
            assert connection.getresponse().read()
            waits.append(time.perf_counter() - started)
        time.sleep(0.005)
    return max(waits)


def run(folder):
    with Server(folder, max_task_memory_bytes=1000 * MEGABYTE) as server:
        server.api.train(sales(1000, 1), alias="default")
        server.api.upload("/inspect", sales(1000, 1))
        heading("request", "status", "seconds", "longest wait", "server", "child")
        for name, path, body in requests(folder, server.api):
            (file := folder / "body").write_bytes(body)
            is_form = path in ("/train", "/inspect")
            send = ["-F", f"file=@{file}"] if is_form else ["--data-binary", f"@{file}"]
            command = ["curl", "-sS", "--noproxy", "*", "-m", "60", "-o", "/dev/null", *send]
            command += ["-w", "%{http_code} %{time_total}", server.url + path]
            peak([server.process.pid, *server.children()])
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as curl:
                wait = longest_wait(server, curl)
                status, seconds = curl.stdout.read().split()
            memory = (f"{peak(pids)} MB" for pids in ([server.process.pid], server.children()))
            row(name, status, f"{float(seconds):.1f}", f"{wait * 1000:.0f} ms", *memory)
