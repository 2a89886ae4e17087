"""POST /train, upload and storing included, beside peers that read, cross-validate and fit."""

from functools import partial

import numpy as np
import polars as pl
from glum import GeneralizedLinearRegressor
from sklearn import config_context
from sklearn.linear_model import LassoCV, Ridge
from sklearn.model_selection import KFold

from benchmarks.harness import heading, post_file, race, row, sales
from tests.servers import Server, as_file


def read_numbers(path):
    table = pl.read_csv(path)
    return table.drop("price").to_numpy(order="c"), table["price"].to_numpy()


@config_context(assume_finite=True)
def ridge(path, alpha):
    x, y = read_numbers(path)
    model = Ridge(alpha, solver="cholesky", copy_X=False)
    for seen, held in KFold(5).split(x):
        np.mean((model.fit(x[seen], y[seen]).predict(x[held]) - y[held]) ** 2)
    model.fit(x, y)


@config_context(assume_finite=True)
def lasso(path):
    x, y = read_numbers(path)
    LassoCV(alphas=100, cv=5, precompute=True, copy_X=False).fit((x - x.mean(0)) / x.std(0), y)


def glum(path):
    table = pl.read_csv(path).with_columns(pl.col(pl.String).cast(pl.Categorical)).to_pandas()
    x, y = table.drop(columns="price"), table["price"].to_numpy()
    model = GeneralizedLinearRegressor(alpha=0, drop_first=True, solver="irls-ls")
    for seen, held in KFold(5).split(x):
        np.mean((model.fit(x.iloc[seen], y[seen]).predict(x.iloc[held]) - y[held]) ** 2)
    model.fit(x, y)


CASES = [
    ("1M rows × 15 numbers", (1_000_000, 15), {}, "scikit-learn Ridge", partial(ridge, alpha=1e-9)),
    ("the same, plus 331 levels", (1_000_000, 15, True), {}, "glum", glum),
    ("200k × 100, lasso path", (200_000, 100), {"penalty": "lasso"}, "scikit-learn LassoCV", lasso),
    (
        "20k × 2,000, ridge",
        (20_000, 2000),
        {"penalty": "ridge", "alpha": 0.01},
        "scikit-learn Ridge",
        partial(ridge, alpha=20_000),
    ),
]


def run(folder):
    heading("training", "pricefit", "peer, with polars", "its time", "ratio")
    with Server(folder) as server:
        for name, shape, options, peer_name, peer in CASES:
            sales(*shape).write_csv(path := folder / "sales.csv")
            ours, theirs = race(
                partial(post_file, f"{server.url}/train", path, **options), partial(peer, path)
            )
            row(name, f"{ours:.2f} s", peer_name, f"{theirs:.2f} s", f"{theirs / ours:.1f}×")
        (small,) = race(partial(server.api.train, as_file(sales(47, 2))), runs=50)
        row("47 rows × 2", f"{small * 1000:.0f} ms", "", "", "")
