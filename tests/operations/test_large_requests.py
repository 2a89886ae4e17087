"""Large and abandoned requests cost the server little, and only for as long as they are wanted.

benchmarks/stalls.py measures how long other requests wait meanwhile.
"""

import os
import re
import signal
import socket
import sys
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from select import select

import numpy as np
import orjson
import polars as pl
import pytest
from pytest import approx

from pricefit.options.reading import MAX_CELL_LENGTH
from tests.operations.test_jobs import ENDLESS, WIDE
from tests.samples import houses
from tests.servers import Server, as_file, eventually, problem

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
HOUSES = houses()
SALE = b'{"size":1500,"city":"Boise"},'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    with Server(folder, max_task_memory_bytes=1_000_000_000, training_processes=1) as running:
        running.model = running.api.train(HOUSES, alias="default")
        yield running
    assert '"fault"' not in running.log.read_text()


def peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1000


def unnamed_files(server):
    links = []
    for pid in (server.process.pid, *server.children()):
        for descriptor in Path(f"/proc/{pid}/fd").glob("*"):
            with suppress(OSError):
                links += [str(descriptor.readlink())] * (int(descriptor.name) > 2)
    return [link for link in links if link.endswith("(deleted)")]


@contextmanager
def sent(server, request):
    """A connection that has carried the request, and is dropped when the block ends."""
    head = f"{request.method} {request.url.path} HTTP/1.1\r\n"
    head += "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(f"{head}\r\n".encode() + request.read())
        yield connection


@pytest.mark.parametrize(
    ("path", "start", "item", "end", "says"),
    [
        ("/models/import", b"[", SALE, b"{}]", "not a model"),
        ("/predict", b'{"rows":[', SALE, b"{}]}", "at most 100,000 rows"),
        ("/predict", b'{"rows":[', b"{},", b"{}]}", "at most 100,000 rows"),
        ("/predict", b'{"rows":[{"size":[', b"0,", b"0]}]}", "flat object"),
        ("/predict", b'{"rows":[{', b'"a":0,', b'"a":0}]}', "5,000 values"),
    ],
)
def test_60_megabytes_of_the_wrong_thing_are_refused_unparsed(server, path, start, item, end, says):
    body = start + item * (60_000_000 // len(item)) + end
    assert says in problem(server.api.post(path, content=body))["detail"]
    assert peak_megabytes(server.process.pid) < 400
    assert max(map(peak_megabytes, server.children())) < 600


@pytest.mark.parametrize("nested", [False, True])
def test_parquet_that_unpacks_to_8_gigabytes_is_refused_unread(server, nested):
    town = pl.Series(["x" * 8000], dtype=pl.Categorical).new_from_index(0, 1_000_000)
    table = pl.DataFrame({"town": town, "price": 1})
    if nested:
        table = table.with_columns(town=pl.concat_list(pl.struct("town")))
    table.write_parquet(file := BytesIO(), row_group_size=len(table))
    assert problem(server.api.upload("/train", file.getvalue()), 413)["code"] == "file_too_large"


def test_punctuation_in_text_is_not_taken_for_rows(server):
    rows = [{"size": 1000, "city": '{[,\\"\\\\' * 20}] * 100_000
    assert len(server.api.ask_many(server.model, rows)) == 100_000


@pytest.mark.parametrize("path", ["/predict", "/models/import"])
def test_the_server_answers_while_a_large_body_is_being_worked_on(server, path):
    api = server.api
    document = orjson.dumps(api.read(server.model, "export"))
    body = b'{"rows":[' + SALE * 50_000 + b"{}]}" if path == "/predict" else document
    children = server.children()
    for child in children:
        os.kill(child, signal.SIGSTOP)
    with sent(server, api.build_request("POST", path, content=body)) as large:
        try:
            assert not select([large], [], [], 1)[0], "it was answered without a child"
            assert api.get("/health").is_success
            assert api.ask_many(server.model, [{"size": 2000}])
            assert api.ask(server.model, size=2000)
        finally:
            for child in children:
                os.kill(child, signal.SIGCONT)
        assert large.recv(11) == b"HTTP/1.1 20"


def test_a_child_prices_with_the_model_that_each_batch_names(server):
    api, rows = server.api, [{"size": 2000, "age": at % 50} for at in range(10_000)]
    other = api.train(HOUSES, log_target=True)
    for model in (server.model, server.model, other, server.model):
        priced = api.ask_many(model, rows)[7]["prediction"]
        assert priced == approx(api.ask(model, **rows[7])["prediction"])
    missing = api.post("/predict", json={"model_id": "none", "rows": rows})
    assert problem(missing, 404)["code"] == "model_not_found"


def test_short_rows_for_a_wide_model_fit_in_a_gigabyte(server):
    api = server.api
    table = {f"x{at}": np.random.default_rng(at).normal(size=20) for at in range(1001)}
    model = api.train(table, target="x0", penalty="ridge", alpha=1, folds=0)
    rows = [{"x1": at / 100_000} for at in range(100_000)]
    priced, alone = (
        api.ask_many(model, rows, explain=True),
        api.ask(model, **rows[-1], explain=True),
    )
    assert len(priced) == 100_000
    assert priced[-1]["prediction"] == approx(alone["prediction"])
    assert priced[-1]["explanation"]["contributions"] == approx(
        alone["explanation"]["contributions"]
    )
    priced = api.ask_many(model, [*rows[:5000], {"x1": "?!"}])
    assert [at for at, each in enumerate(priced) if each["prediction"] is None] == [5000]


def test_text_past_the_limit_is_refused_everywhere_and_not_echoed(server):
    api, longest = server.api, "x" * MAX_CELL_LENGTH
    assert api.ask_many(server.model, [{"size": 1000, "city": longest}])
    export = api.get("/models/default/export")
    document, labelled = export.text.replace("Boise", longest + "x"), export.json()
    labelled["sales"]["labels"] = [longest + "x"] + [""] * (labelled["summary"]["rows"] - 1)
    for response in [
        api.post("/predict", json={"rows": [{"size": 1}, {"city": longest + "x"}]}),
        api.post("/predict", json={"rows": [{"city": '"' * 10_000_000}]}),
        api.post("/predict", json={"rows": [{longest + "x": 1}]}),
        api.post("/models/import", content=document),
        api.post("/models/import", json=labelled),
    ]:
        assert problem(response, 413)["code"] == "cell_too_long"
        assert len(response.content) < 500
    options = api.upload("/train", HOUSES, exclude=["x" * 100_000] * 11)
    assert problem(options, 413)["code"] == "too_large"


def test_a_client_that_disconnects_cancels_its_training(server):
    api = server.api
    before = api.get("/models").json(), api.get("/aliases").json()
    files, options = {"file": as_file(WIDE)}, ENDLESS | {"alias": "default"}
    with sent(server, api.build_request("POST", "/train", files=files, data=options)):
        # The upload is open in the server twice, and once in the child that has begun.
        eventually(lambda: len(unnamed_files(server)) >= 3)
    eventually(lambda: not unnamed_files(server))
    assert (api.get("/models").json(), api.get("/aliases").json()) == before
    # There is one training process, so this would wait minutes for the other.
    api.train(HOUSES)


def test_an_aborted_download_frees_its_file(server):
    files = {"file": b"size\n" + b"2000\n" * 300_000}
    with sent(server, server.api.build_request("POST", "/predict/file", files=files)) as connection:
        assert connection.recv(12) == b"HTTP/1.1 200"
        assert unnamed_files(server)
    eventually(lambda: not unnamed_files(server), seconds=10)
