"""Real server processes for the tests, and a client that knows the API."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import polars as pl
from pytest import approx

ROOT = Path(__file__).parents[1]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def environment(**settings):
    ours = {f"PRICEFIT_{name.upper()}": str(value) for name, value in settings.items()}
    others = {name: value for name, value in os.environ.items() if not name.startswith("PRICEFIT_")}
    return others | {"PYTHONPATH": str(ROOT)} | ours


def as_file(table):
    """CSV bytes from a path, text, or a dict of columns."""
    if isinstance(table, Path):
        return table.read_bytes()
    if isinstance(table, dict):
        table = pl.DataFrame(table, nan_to_null=True)
    if isinstance(table, pl.DataFrame):
        table = table.write_csv()
    return table.encode() if isinstance(table, str) else table


class Api(httpx.Client):
    def upload(self, path, table, **options):
        return self.post(path, files={"file": ("table", as_file(table))}, data=options)

    def train(self, table, **options):
        response = self.upload("/train", table, **options)
        assert response.status_code == 201, response.text
        return response.json()

    def refusal(self, table, **options):
        return problem(self.upload("/train", table, **options))

    def read(self, model, part="", **params):
        response = self.get(f"/models/{model['id']}/{part}".rstrip("/"), params=params)
        assert response.status_code == 200, response.text
        return response.json()

    def ask(self, model, **features):
        return self.read(model, "predict", **features)

    def ask_many(self, model, rows, **options):
        response = self.post("/predict", json={"model_id": model["id"], "rows": rows, **options})
        assert response.status_code == 200, response.text
        return response.json()["predictions"]

    def price_file(self, model, table, **options):
        response = self.upload("/predict/file", table, model_id=model["id"], **options)
        assert response.status_code == 200, response.text
        numbers = pl.col("prediction", "lower", "upper").cast(pl.Float64)
        return pl.read_csv(response.content, infer_schema=False).with_columns(numbers)


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def problem(response, status=422):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    return response.json()


def assert_holds(answer, excerpt, **tolerance):
    """The answer has all that the excerpt has, and perhaps more."""
    if isinstance(excerpt, dict | list):
        for key in excerpt if isinstance(excerpt, dict) else range(len(excerpt)):
            assert_holds(answer[key], excerpt[key], **tolerance)
    elif isinstance(excerpt, str):
        assert excerpt in answer
    elif excerpt is None or isinstance(excerpt, bool):
        assert answer is excerpt
    else:
        assert answer == approx(excerpt, **tolerance)


def warnings(body):
    return {warning["code"]: warning["message"] for warning in body["warnings"]}


class Server:
    """`pricefit serve`, working in `folder`."""

    def __init__(self, folder, *arguments, **settings):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = folder / f"server-{self.port}.log"
        command = [sys.executable, "-m", "app", "serve", "--port", str(self.port), *arguments]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command,
                cwd=folder,
                env=environment(**settings),
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.api = Api(base_url=self.url, timeout=120, trust_env=False)

    def __enter__(self):
        deadline = time.monotonic() + 60
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                self.api.get("/health")
                return self
            time.sleep(0.05)
        self.kill()
        raise AssertionError(f"the server did not start:\n{self.log.read_text()}")

    def __exit__(self, *_):
        self.api.close()
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(20)
        self.kill()

    def kill(self):
        """kill -9, for the server and every process it started."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def client(self, key=None, root=""):
        """With a new connection for each request, so that requests spread over the workers."""
        headers = {"Connection": "close"} | (bearer(key) if key else {})
        return Api(base_url=self.url + root, timeout=120, trust_env=False, headers=headers)

    def children(self):
        """The ids of the living processes that the server started, and theirs."""
        listed = subprocess.check_output(["ps", "-A", "-o", "pid=,pgid=,stat="], text=True)
        rows = (line.split() for line in listed.splitlines())
        group = [
            int(pid)
            for pid, pgid, state in rows
            if int(pgid) == self.process.pid and "Z" not in state
        ]
        return [pid for pid in group if pid != self.process.pid]


def eventually(check, seconds=60):
    """The first true value that `check` gives."""
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def run_cli(folder, *arguments, **settings):
    command = [sys.executable, "-m", "app", *map(str, arguments)]
    return subprocess.run(
        command, cwd=folder, env=environment(**settings), capture_output=True, text=True
    )
