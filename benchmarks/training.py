"""Training beside peers that read, cross-validate and fit: in Python, and through HTTP."""

import subprocess
import sys
from functools import partial

import numpy as np
import polars as pl
from glum import GeneralizedLinearRegressor
from sklearn import config_context
from sklearn.linear_model import LassoCV, Ridge
from sklearn.model_selection import KFold

import pricefit
from benchmarks.boosting import BOOSTERS
from benchmarks.harness import heading, post_file, race, row, sales, seconds
from tests.servers import Server

MILLION = 1_000_000
MEASURED = """
import re, sys, time, pricefit.interface
wall, cpu = time.perf_counter(), time.process_time()
pricefit.train(sys.argv[1], auto=sys.argv[2])
peak = re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]
print(time.perf_counter() - wall, time.process_time() - cpu, int(peak) * 1024 / 1e6)
"""


def numbers(table):
    return table.drop("price").to_numpy(order="c"), table["price"].to_numpy()


def with_categories(table):
    frame = table.with_columns(pl.col(pl.String).cast(pl.Categorical)).to_pandas()
    return frame.drop(columns="price"), frame["price"].to_numpy()


@config_context(assume_finite=True)
def ridge(table, alpha):
    x, y = numbers(table)
    model = Ridge(alpha, solver="cholesky", copy_X=False)
    for seen, held in KFold(5).split(x):
        np.mean((model.fit(x[seen], y[seen]).predict(x[held]) - y[held]) ** 2)
    model.fit(x, y)


@config_context(assume_finite=True)
def lasso(table):
    x, y = numbers(table)
    LassoCV(alphas=100, cv=5, precompute=True, copy_X=False).fit((x - x.mean(0)) / x.std(0), y)


def glum(table):
    x, y = with_categories(table)
    model = GeneralizedLinearRegressor(alpha=0, drop_first=True, solver="irls-ls")
    for seen, held in KFold(5).split(x):
        np.mean((model.fit(x.iloc[seen], y[seen]).predict(x.iloc[held]) - y[held]) ** 2)
    model.fit(x, y)


CASES = [
    ("1M rows × 15 numbers", (MILLION, 15), {}, "Ridge", partial(ridge, alpha=1e-9)),
    ("the same, plus 331 levels", (MILLION, 15, True), {}, "glum", glum),
    ("200k × 100, lasso path", (200_000, 100), {"penalty": "lasso"}, "LassoCV", lasso),
    (
        "20k × 2,000, ridge",
        (20_000, 2000),
        {"penalty": "ridge", "alpha": 0.01},
        "Ridge",
        partial(ridge, alpha=20_000),
    ),
]


def plain_lines(folder):
    heading("plain line", "peer", "from a frame", "from CSV", "from CSV through HTTP")
    with Server(folder) as server:
        for name, shape, options, peer_name, peer in CASES:
            (table := sales(*shape)).write_csv(path := folder / "sales.csv")
            frame, file, http, their_frame, their_file = race(
                partial(pricefit.train, table, auto=False, **options),
                partial(pricefit.train, path, auto=False, **options),
                partial(post_file, f"{server.url}/train", path, auto=False, **options),
                partial(peer, table),
                lambda peer=peer, path=path: peer(pl.read_csv(path)),
                runs=5,
            )
            pairs = (frame, their_frame), (file, their_file), (http, their_file)
            row(name, peer_name, *(f"{ours:.2f} s, {theirs / ours:.1f}×" for ours, theirs in pairs))


def streets(levels, rows=100_000):
    random = np.random.default_rng(1)
    street = random.integers(levels, size=rows)
    return sales(rows, 10).with_columns(
        street=pl.Series([f"street_{at}" for at in range(levels)]).gather(street),
        price=pl.col("price") + random.normal(0, 5000, levels)[street],
    )


def large_tables(folder):
    """Each in a new process. A table with a curve and an interaction needs the rich design."""
    linear = sales(MILLION, 10, categories=True)
    bent = (pl.col("x0") - 100).abs() / 50 + (pl.col("x1") - 100) * (pl.col("x2") - 100) / 2000
    heading("from CSV in Python", "time", "CPU", "peak memory")
    for name, table, auto in [
        ("100k rows, 450 levels, plain line", streets(450), False),
        ("100k rows, 4,500 levels, plain line", streets(4500), False),
        ("100k rows, 4,500 levels, default", streets(4500), True),
        ("1M rows × 10 numbers and 331 levels, default", linear, True),
        ("the same, with curved prices", linear.with_columns(pl.col("price") * bent.exp()), True),
    ]:
        table.write_csv(path := folder / "sales.csv")
        figures = subprocess.check_output([sys.executable, "-c", MEASURED, path, str(auto)])
        row(name, *"{:.2f} s|{:.2f} s|{:,.0f} MB".format(*map(float, figures.split())).split("|"))
    x, y = with_categories(linear)
    taken = seconds(partial(BOOSTERS["LightGBM"], x, np.log(y)))
    row("LightGBM, on the first of those two as a frame", f"{taken:.0f} s", "", "")


def run(folder):
    plain_lines(folder)
    large_tables(folder)
