"""The docs' commands run and give what they show, and nothing public goes undocumented."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from app.cli import cli
from app.main import create_api
from app.service.example import example_csv
from app.settings import Settings
from pricefit.options.training import TrainOptions
from tests.servers import ROOT, Server, assert_holds, environment

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)
# A block of commands, and perhaps an excerpt of the last one's answer.
EXAMPLE = re.compile(r"```sh\n(.*?)```\n(?:```json\n(.*?)```)?", re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path):
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    with Server(tmp_path, "--example") as server:
        for block, excerpt in EXAMPLE.findall(page.read_text()):
            for line in block.replace("\\\n", "").splitlines():
                command = line.replace("localhost:8000", f"localhost:{server.port}")
                answer = subprocess.check_output(
                    command, shell=True, cwd=tmp_path, env=environment() | path, text=True
                )
                assert '"status":' not in answer or '"status":' in excerpt, answer
            if excerpt:
                assert_holds(json.loads(answer), json.loads(excerpt), rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("houses.csv").write_bytes(example_csv())
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    exec("\n".join(blocks), names := {})
    assert names["model"].summary.rows == 200


def test_every_route_option_setting_and_command_is_documented():
    paths = create_api(Settings()).openapi()["paths"]
    names = [f"`{method.upper()} {path}`" for path in paths for method in paths[path]]
    names += [f"`{name}" for name in TrainOptions.model_fields]
    names += [f"`PRICEFIT_{name.upper()}`" for name in Settings.model_fields]
    names += [f"`pricefit {name}" for name in typer.main.get_command(cli).commands]
    assert [name for name in names if name not in MANUAL] == []


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
