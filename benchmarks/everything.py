"""Every other route, format and command, on a small and a large input."""

import gzip
from functools import partial
from io import BytesIO

from benchmarks.harness import heading, race, row, sales
from tests.servers import Server, as_file, run_cli

SIZES = [200, 100_000]


def written(write):
    write(file := BytesIO())
    return file.getvalue()


def works(api, folder, table):
    text = as_file(table)
    (folder / "table.csv").write_bytes(text)
    model = api.train(text, alias="default")
    document, base = api.get("/models/default/export").content, f"/models/{model['id']}"
    formats = {
        "CSV": text,
        "gzipped CSV": gzip.compress(text, 1),
        "UTF-16 with semicolons": table.write_csv(separator=";", decimal_comma=True).encode(
            "utf-16"
        ),
        "Parquet": written(table.write_parquet),
        "JSON": written(table.write_json),
        "JSON Lines": written(table.write_ndjson),
        "xlsx": written(table.write_excel),
    }
    found = {
        f"plain line from {name}": partial(api.train, file, auto=False)
        for name, file in formats.items()
    }
    for name, value in [
        ("penalty", "ridge"),
        ("penalty", "lasso"),
        ("loss", "huber"),
        ("increasing", "x0"),
    ]:
        found[f"train with {name}={value}"] = partial(api.train, text, **{name: value})
    found["train by default"] = partial(api.train, text)
    found["train with learning_rate=0.1"] = partial(api.train, text, learning_rate=0.1)
    for name, path in [
        ("inspect", "/inspect"),
        ("evaluate", f"{base}/evaluate"),
        ("price a file", "/predict/file"),
        ("the page's review of a file", "/ui/review"),
    ]:
        found[name] = lambda path=path: api.upload(path, text).raise_for_status()
    for part in ("coefficients", "effects", "export", "openapi.json", "sales", "report"):
        found[f"GET {part}"] = lambda part=part: api.get(f"{base}/{part}").raise_for_status()
    found["import"] = lambda: api.post("/models/import", content=document).raise_for_status()
    for name, path in [
        ("GET /models", "/models"),
        ("the page's list of models", "/ui/models"),
        ("a model's page", f"/ui{base}"),
        ("a price on that page", f"/ui{base}/quote?x0=100"),
    ]:
        found[name] = lambda path=path: api.get(path).raise_for_status()
    for command in (
        "--help",
        "train --help",
        "models",
        "predict x0=100",
        "predict table.csv",
        "train table.csv",
    ):
        found[f"`pricefit {command}`"] = lambda line=command: run_cli(
            folder, *line.split()
        ).check_returncode()
    return found


def run(folder):
    times = {}
    with Server(folder) as server:
        for rows in SIZES:
            for name, work in works(server.api, folder, sales(rows, 10, categories=True)).items():
                times.setdefault(name, []).extend(race(work, runs=1))
    heading("10 numbers and 3 categories", *(f"{rows:,} rows" for rows in SIZES))
    for name, taken in times.items():
        row(name, *(f"{each * 1000:,.0f} ms" for each in taken))
