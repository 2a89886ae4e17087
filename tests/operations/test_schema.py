"""Generated requests get no 500, and no answer that the OpenAPI schema does not describe."""

import os
import subprocess
import sys
from pathlib import Path

from tests.samples import houses
from tests.servers import Server

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance"
CHECKS += ",response_schema_conformance"


def test_schemathesis_finds_nothing(tmp_path):
    with Server(tmp_path, "--example") as server:
        server.api.train(houses(), alias="known")
        # Half of the requests name a model that exists, so that they get past the 404.
        (tmp_path / "schemathesis.toml").write_text(
            '[dictionaries.models]\nvalues = ["known"]\n[parameters]\n'
            '"path.id" = { dictionary = "models", probability = 0.5 }\n'
        )
        examples = "200" if os.environ.get("PRICEFIT_TEST_SOAK") else "10"
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{server.url}/openapi.json",
        ]
        command += ["--checks", CHECKS, "--max-examples", examples, "--seed", "1"]
        command += ["--phases", "examples,coverage,fuzzing"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    print(run.stdout[-600:])
    assert run.returncode == 0, run.stdout + run.stderr
