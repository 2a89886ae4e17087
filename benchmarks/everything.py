"""The other routes, formats and commands, on a small table, a large one and ten times that."""

import gzip
from functools import partial
from io import BytesIO

import pricefit
from benchmarks.harness import dated, heading, race, row, sales, seconds
from tests.servers import Server, as_file, run_cli

SIZES = [200, 100_000, 1_000_000]


def written(write):
    write(file := BytesIO())
    return file.getvalue()


def training(api, table, text):
    wide = table.write_csv(separator=";", decimal_comma=True).encode("utf-16")
    for name, file in {
        "CSV": text,
        "gzipped CSV": gzip.compress(text, 1),
        "UTF-16 with semicolons": wide,
        "Parquet": written(table.write_parquet),
        "JSON Lines": written(table.write_ndjson),
    }.items():
        yield f"plain line from {name}", partial(api.train, file, auto=False)
    for name, options in {
        "by default": {},
        "with `increasing`": {"increasing": "x0"},
        "with `promote=if_better`": {"like": "live", "alias": "live", "promote": "if_better"},
        "with `penalty=lasso`": {"penalty": "lasso"},
        "with `loss=huber`": {"loss": "huber"},
        "with `weight` and robust errors": {"weight": "x9", "std_errors": "robust"},
        "with `learning_rate=0.1`": {"learning_rate": 0.1},
    }.items():
        yield f"train {name}", partial(api.train, text, **options)


def routes(api, text):
    def upload(path, **options):
        return lambda: api.upload(path, text, **options).raise_for_status()

    def get(path):
        return lambda: api.get(path).raise_for_status()

    base = "/models/default"
    yield "inspect", upload("/inspect")
    yield "evaluate", upload(f"{base}/evaluate")
    yield "evaluate, `by` and `against`", upload(f"{base}/evaluate", by="street", against="live")
    yield "price a file", upload("/predict/file")
    yield "with `explain` and 3 comparables", upload("/predict/file", explain=True, comparables=3)
    for part in ("effects", "index", "sales", "report", "export"):
        yield f"GET {part}", get(f"{base}/{part}")
    document = api.get(f"{base}/export").content
    yield "import", lambda: api.post("/models/import", content=document).raise_for_status()
    yield "page: review a file", upload("/ui/review")
    yield "page: a model", get(f"/ui{base}")
    yield "page: a price", get(f"/ui{base}/quote?x0=100")


def python(table):
    model = pricefit.train(table)
    yield "Python: `predict`", partial(model.predict, table)
    yield "Python: `quote`", partial(model.quote, table.drop("price").row(0, named=True))


def commands(folder):
    for line in ("models", "predict x0=100", "predict table.csv", "train table.csv"):
        yield f"`pricefit {line}`", lambda x=line: run_cli(folder, *x.split()).check_returncode()


def run(folder):
    times = {}
    with Server(folder) as server:
        api = server.api
        for rows in SIZES:
            table = dated(sales(rows, 10, categories=True))
            (folder / "table.csv").write_bytes(text := as_file(table))
            api.train(table.head(rows // 2), alias="live")
            api.train(text, alias="default")
            works = [*routes(api, text), *training(api, table, text), *python(table)]
            for name, work in (*works, *commands(folder)):
                # A second run would tell little more, where the first takes seconds.
                first = seconds(work)
                times.setdefault(name, []).append(first if first > 2 else race(work, runs=1)[0])
    heading("seconds", *(f"{rows:,} rows" for rows in SIZES))
    for name, taken in times.items():
        row(name, *(f"{each:.2g}" if each < 10 else f"{each:.0f}" for each in taken))
