"""Model servers. Their requirements clash, so each gets an environment of its own."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.servers import ROOT, eventually, free_port

ENVIRONMENTS = ROOT / ".venv/peers"
FIT = "import numpy; from sklearn.linear_model import LinearRegression as L; "
FIT += "model = L().fit([[1.0], [2.0]], [1.0, 2.0]); "
NO_TELEMETRY = {"BENTOML_DO_NOT_TRACK": "True", "MLFLOW_DISABLE_TELEMETRY": "true"}


def programs(name, *packages):
    folder = ENVIRONMENTS / name
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *packages], check=True)
        (folder / "ready").touch()
    return folder / "bin"


@contextmanager
def serving(command, folder, url, body=None):
    """Yields the address and the body of a request, once that request is answered."""
    path = f"{Path(command[0]).parent}{os.pathsep}{os.environ['PATH']}"
    process = subprocess.Popen(
        list(map(str, command)),
        cwd=folder,
        env=os.environ | NO_TELEMETRY | {"PATH": path, "BENTOML_HOME": str(folder)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )

    def answers():
        assert process.poll() is None, f"{command[0]} did not start"
        try:
            return httpx.request(
                "POST" if body else "GET", url, json=body, trust_env=False
            ).is_success
        except httpx.TransportError:
            return False

    try:
        eventually(answers, 120)
        yield url, body
    finally:
        # Asked, not killed: some put their workers in other groups, and must end those.
        os.killpg(process.pid, signal.SIGTERM)
        process.wait()


def under_uvicorn(module, folder, query="x0=100"):
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", f"benchmarks.peers.{module}:app", "--app-dir", ROOT]
    url = f"http://127.0.0.1:{port}/predict?{query}"
    return serving([*command, "--port", port, "--no-access-log"], folder, url)


def mlserver(folder):
    tools, port = programs("mlserver", "mlserver", "mlserver-sklearn"), free_port()
    (home := folder / "mlserver").mkdir()
    script = FIT + "import joblib; joblib.dump(model, 'model.joblib')"
    subprocess.run([tools / "python", "-c", script], cwd=home, check=True)
    settings = {"host": "127.0.0.1", "http_port": port, "grpc_port": free_port(), "debug": False}
    settings |= {"parallel_workers": 0, "metrics_endpoint": None}
    model = {"name": "line", "implementation": "mlserver_sklearn.SKLearnModel"}
    (home / "settings.json").write_text(json.dumps(settings))
    (home / "model-settings.json").write_text(json.dumps(model))
    body = {"inputs": [{"name": "x", "shape": [1, 1], "datatype": "FP64", "data": [100.0]}]}
    url = f"http://127.0.0.1:{port}/v2/models/line/infer"
    return serving([tools / "mlserver", "start", "."], home, url, body)


def mlflow(folder):
    tools, port = programs("mlflow", "mlflow", "uvicorn[standard]"), free_port()
    script = (
        FIT + "import mlflow.sklearn as s; s.save_model(model, 'mlflow-model', pip_requirements=[])"
    )
    subprocess.run(
        [tools / "python", "-c", script], cwd=folder, env=os.environ | NO_TELEMETRY, check=True
    )
    command = [tools / "mlflow", "models", "serve", "-m", "mlflow-model", "--env-manager", "local"]
    url = f"http://127.0.0.1:{port}/invocations"
    return serving([*command, "--port", port], folder, url, {"inputs": [[100.0]]})


def bentoml(folder):
    tools, port = programs("bentoml", "bentoml", "scikit-learn", "uvicorn[standard]"), free_port()
    (home := folder / "bentoml").mkdir()
    (home / "service.py").write_text(
        f"{FIT}import bentoml\n"
        "@bentoml.service(logging={'access': {'enabled': False}}, metrics={'enabled': False})\n"
        "class Line:\n"
        "    @bentoml.api\n"
        "    async def predict(self, x0: float) -> float:\n"
        "        return float(model.predict(numpy.array([[x0]]))[0])\n"
    )
    command = [tools / "bentoml", "serve", "service:Line", "--host", "127.0.0.1", "--port", port]
    return serving(command, home, f"http://127.0.0.1:{port}/predict", {"x0": 100.0})
