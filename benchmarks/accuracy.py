"""auto=true beside LightGBM on five public tables, each with every fifth row held out."""

import os
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.boosting import boosted_prices
from benchmarks.harness import heading, row
from tests.servers import Server, as_file

TABLES = [
    ("ames_kaggle_train", "SalePrice", ["Id"]),
    ("kc_house_data", "price", ["id"]),
    ("california_housing", "median_house_value", []),
    ("diamonds", "price", []),
    ("used_cars_india", "Price", ["", "New_Price", "Mileage"]),
]


def errors(estimates, prices):
    """The median percentage error, and the root mean square of the log errors."""
    return 100 * np.median(np.abs(estimates / prices - 1)), np.sqrt(
        np.mean(np.log(estimates / prices) ** 2)
    )


def run(folder):
    if not os.environ.get("PRICEFIT_TEST_DATA"):
        print("\nSet PRICEFIT_TEST_DATA to the folder of public tables to measure accuracy.")
        return
    data = Path(os.environ["PRICEFIT_TEST_DATA"]) / "prices"
    heading(
        "table", "median error", "LightGBM's", "ratio", "as validated", "log-RMSE", "LightGBM's",
        "90% interval holds", "time", "LightGBM's",
    )  # fmt: skip
    ratios, times = [], []
    with Server(folder) as server:
        for name, target, unused in TABLES:
            table = pl.read_csv(
                data / f"{name}.csv", null_values="NA", infer_schema_length=None
            ).drop(unused)
            held = np.arange(len(table)) % 5 == 4
            seen, prices = as_file(table.filter(~held)), table[target].to_numpy()[held]
            started = time.perf_counter()
            model = server.api.train(seen, target=target, auto=True)
            trained = time.perf_counter()
            boosted = boosted_prices(table, target, held)
            times.append([trained - started, time.perf_counter() - trained])

            priced = server.api.price_file(model, table.filter(held).drop(target))
            estimates, lower, upper = priced["prediction", "lower", "upper"].to_numpy().T
            assert (estimates > 0).all(), "a held-out row has no positive price"
            ours, theirs = errors(estimates, prices), errors(boosted, prices)
            ratios.append(np.divide(ours, theirs))
            row(
                name, f"{ours[0]:.2f}%", f"{theirs[0]:.2f}%", f"{ratios[-1][0]:.2f}",
                f"{model['metrics']['validation']['mdape']:.2%}",
                f"{ours[1]:.3f}", f"{theirs[1]:.3f}",
                f"{np.mean((lower <= prices) & (prices <= upper)):.1%}",
                *(f"{taken:.1f} s" for taken in times[-1]),
            )  # fmt: skip
        ames = server.api.train(data / "ames_kaggle_train.csv", auto=True)
        unpriced = server.api.price_file(ames, data / "ames_kaggle_test.csv")["prediction"]
    median, logs = np.exp(np.log(ratios).mean(axis=0))
    ours, theirs = np.sum(times, axis=0)
    print(f"\nGeometric mean over LightGBM's: median error {median:.3f}, log-RMSE {logs:.3f}.")
    print(f"Training: {ours:.1f} s against {theirs:.1f} s ({ours / theirs:.2f}).")
    print(
        f"Ames test file: {(unpriced > 0).sum():,} of {len(unpriced):,} rows have a positive price."
    )
