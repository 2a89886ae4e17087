"""Clients generated from the schemas train and predict. `make clients` installs the generators."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.samples import houses
from tests.servers import Server

HERE = Path(__file__).parent
PYTHON_BIN, NODE_BIN = HERE / ".venv/bin", HERE / "node_modules/.bin"

# Each program prints the same list: the trained model's id, and then prices for one house.
PYTHON = """
import json, sys
from service import AuthenticatedClient, models as m
from service.api.models import export_model, import_model
from service.api.predict import predict, predict_batch
from service.api.train import train
from service.types import File
import own.api.predict.predict, own.api.predict.predict_batch, own.models

client = AuthenticatedClient(sys.argv[1], "key", httpx_args={"trust_env": False})
body = m.TrainBody(file=File(open("houses.csv", "rb")), exclude=["age"], auto=False, alias="new")
model = train.sync(client=client, body=body)
document = export_model.sync("typed", client=client)
assert import_model.sync(client=client, body=document).rows == 300
assert predict.sync(client=client, model_id="none").code == "model_not_found"

house = {"size": 2000, "city": "Unheard of"}
batch = m.Batch.from_dict({"model_id": "typed", "rows": [house]})
own_batch = own.models.Batch(rows=[own.models.Row(**house)])
answers = [
    predict.sync(client=client, model_id="typed", features=m.PredictFeatures.from_dict(house)),
    predict_batch.sync(client=client, body=batch).predictions[0],
    own.api.predict.predict.sync(client=client, **house),
    own.api.predict.predict_batch.sync(client=client, body=own_batch).predictions[0],
]
print(json.dumps([model.id, *(answer.prediction for answer in answers)]))
"""
TYPESCRIPT = """
import { readFileSync } from "node:fs";
import * as own from "./own";
import * as service from "./service";

async function main() {
  const to = { baseUrl: process.argv[2], auth: "key", throwOnError: true } as const;
  const file = new Blob([readFileSync("houses.csv")]);
  const body = { file, exclude: ["age"], auto: false, alias: "new" };
  const model = (await service.train({ ...to, body })).data;
  const house = { size: 2000, city: "Unheard of" };
  const batch = { model_id: "typed" as const, rows: [house] };
  const answers = [
    (await service.predict({ ...to, query: { model_id: "typed", features: house } })).data,
    (await service.predictBatch({ ...to, body: batch })).data.predictions[0],
    (await own.predict({ ...to, query: house })).data,
    (await own.predictBatch({ ...to, body: batch })).data.predictions[0],
  ];
  console.log(JSON.stringify([model.id, ...answers.map((answer) => answer.prediction)]));
}
main();
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("clients"), api_key="key") as running:
        running.api.headers["Authorization"] = "Bearer key"
        running.api.train(houses(), alias="typed", auto=True)
        yield running


def python_program(run, folder):
    for name in ("service", "own"):
        options = ["--meta", "none", "--fail-on-warning", "--output-path", name]
        run(
            PYTHON_BIN / "openapi-python-client", "generate", "--path", f"{name}-api.json", *options
        )
    (folder / "main.py").write_text(PYTHON)
    return PYTHON_BIN / "python", "main.py"


def typescript_program(run, folder):
    for name in ("service", "own"):
        run(NODE_BIN / "openapi-ts", "--input", f"./{name}-api.json", "--output", name)
    (folder / "main.ts").write_text(TYPESCRIPT)
    types = ["--typeRoots", HERE / "node_modules/@types", "--types", "node", "--skipLibCheck"]
    run(NODE_BIN / "tsc", "--strict", "--module", "nodenext", *types, "main.ts")
    return "node", "main.js"


@pytest.mark.parametrize(
    ("program", "tools"),
    [(python_program, PYTHON_BIN), (typescript_program, NODE_BIN)],
    ids=["python", "typescript"],
)
def test_a_generated_client_trains_and_predicts(server, tmp_path, program, tools):
    if not tools.exists():
        pytest.skip("the client generators are not installed: run make clients")

    def run(*command):
        path = {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    api = server.api
    houses().write_csv(tmp_path / "houses.csv")
    (tmp_path / "service-api.json").write_bytes(api.get("/openapi.json").content)
    (tmp_path / "own-api.json").write_bytes(api.get("/models/typed/openapi.json").content)
    model_id, *prices = json.loads(run(*program(run, tmp_path), server.url))
    trained = api.read({"id": "new"})
    assert (trained["id"], trained["options"]["exclude"]) == (model_id, ["age"])
    assert prices == pytest.approx([api.ask({"id": "typed"}, size=2000)["prediction"]] * 4)


def test_features_may_come_as_a_deep_object(server):
    """As clients send them that ignore the parameter's style."""
    answer = server.api.get("/models/typed/predict", params={"features[size]": 2000}).json()
    assert answer == server.api.ask({"id": "typed"}, size=2000)
