import json
import os
import subprocess
import sys

import polars as pl
import pytest
from pytest import approx

from pricefit.options.training import TrainOptions
from tests.samples import houses
from tests.servers import Server, environment, run_cli

HOUSES = houses()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds the table in two halves, and a store with one model of it."""
    folder = tmp_path_factory.mktemp("cli")
    HOUSES[:100].write_csv(folder / "part1.csv")
    HOUSES[100:].write_parquet(folder / "part2.parquet")
    output(folder, "train", "part*", "--alias", "default", "--exclude", "rooms")
    return folder


def output(folder, *arguments):
    run = run_cli(folder, *arguments)
    assert (run.returncode, run.stderr) == (0, "")
    return run.stdout


def test_json_is_what_the_api_returns(folder):
    with Server(folder) as server:
        api = server.api
        options = ["--where", "size>800", "--where", "age<70", "--log-target", "--no-standardize"]
        model = json.loads(output(folder, "train", "part1.csv", *options, "--json"))
        assert api.read(model) == model
        same = api.train(
            HOUSES[:100], where=["size>800", "age<70"], log_target=True, standardize=False
        )
        assert (same["theta"], same["options"]) == (model["theta"], model["options"])
        for arguments, expected in [
            (["models"], api.get("/models")),
            (["predict", "size=3000", "--explain"], api.get("/predict?size=3000&explain=1")),
            (["inspect", "part1.csv"], api.upload("/inspect", HOUSES[:100])),
        ]:
            assert json.loads(output(folder, *arguments, "--json")) == expected.json()
        refused = run_cli(folder, "predict", "sise=1", "--json")
        assert json.loads(refused.stdout) == api.get("/predict?sise=1").json()


def test_text_is_for_people(folder):
    assert "300 rows" in output(folder, "models", "default")
    assert "default" in output(folder, "models")
    assert "90% interval" in output(folder, "predict", "size=3000", "city=Côte", "--explain")
    odd = pl.DataFrame({"[bold]a": ["\x1b]0;x\x9b", "[/b]", "[/b]"], "price": [1, 2, 4]})
    odd.write_json(folder / "odd.json")
    shown = output(folder, "inspect", "odd.json")
    assert "[bold]a" in shown
    assert not {"\x1b", "\x9b"} & set(shown)


def test_a_file_is_priced_to_standard_output_or_in_place(folder):
    priced = pl.read_csv(output(folder, "predict", "part1.csv").encode())
    assert priced["prediction"].to_list() == approx(HOUSES["price"][:100].to_list(), abs=80_000)
    HOUSES[:100].write_csv(folder / "own.csv")
    output(folder, "predict", "own.csv", "-o", "own.csv")
    assert pl.read_csv(folder / "own.csv").equals(priced)


def test_a_pipe_is_written_to_and_not_replaced(folder, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    output(folder, "predict", "part1.csv", "-o", pipe)
    with os.fdopen(reader, "rb") as priced:
        assert len(pl.read_csv(priced.read())) == 100


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("cat part1.csv | $0 -m app train - --json", "part1.csv"),
        ("cat part2.parquet | $0 -m app train /dev/stdin --json", "part2.parquet"),
        ("$0 -m app train <(cat part1.csv) <(cat part2.parquet) --json", "part*"),
    ],
)
def test_a_table_is_read_from_a_pipe(folder, command, file):
    shell = ["bash", "-c", command, sys.executable]
    piped = json.loads(subprocess.check_output(shell, cwd=folder, env=environment()))
    assert piped["theta"] == json.loads(output(folder, "train", file, "--json"))["theta"]


def test_a_backup_in_the_wrong_folder_fails(tmp_path):
    run = run_cli(tmp_path, "backup", "copy.db")
    assert (run.returncode, (tmp_path / "copy.db").exists()) == (1, False)
    assert "no models" in run.stderr


def test_export_and_import(folder, tmp_path):
    output(folder, "export", "-o", tmp_path / "model.json")
    copy = json.loads(output(tmp_path, "import", "model.json", "--json"))
    assert copy["theta"] == json.loads(output(folder, "models", "default", "--json"))["theta"]


@pytest.mark.parametrize(
    ("arguments", "code", "says"),
    [
        (["train", "none*.csv"], 1, "No file matches"),
        (["train", "."], 1, "directory"),
        (["train", "part1.csv", "--folds", "x"], 1, "folds=x"),
        (["predict", "size=1", "--model-id", "none"], 1, "No model 'none'"),
        (["import", "part1.csv"], 1, "not a model"),
        (["predict", "size=3.000", "--decimal", ","], 2, "--decimal is for a file"),
        (["predict", "part1.csv", "--json"], 2, "--json is for NAME=VALUE"),
        (["train", "part1.csv", "--colour"], 2, "No such option"),
    ],
    ids=str,
)
def test_errors_are_one_line_and_an_exit_code(folder, arguments, code, says):
    run = run_cli(folder, *arguments)
    assert (run.returncode, run.stdout) == (code, "")
    assert says in run.stderr
    assert "Traceback" not in run.stderr


def test_help_lists_every_option_and_loads_nothing_heavy(folder):
    command = [sys.executable, "-X", "importtime", "-m", "app", "train", "--help"]
    run = subprocess.run(command, cwd=folder, env=environment(), capture_output=True, text=True)
    for name in TrainOptions.model_fields:
        assert f"--{name.replace('_', '-')}" in run.stdout
    for heavy in ("numpy", "polars", "sqlalchemy", "fastapi"):
        assert heavy not in run.stderr
