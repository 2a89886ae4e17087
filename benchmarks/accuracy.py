"""The default model beside the best of three boosters, with every fifth row held out."""

import time

import numpy as np
import polars as pl

from benchmarks.boosting import BOOSTERS, prepared
from benchmarks.harness import geometric_mean, heading, row
from benchmarks.tables import DEVELOPMENT, UNTUNED
from tests.servers import Server, as_file


def errors(estimates, prices):
    """The median percentage error, and the root mean square of the log errors."""
    ratios = estimates / prices
    return 100 * np.median(np.abs(ratios - 1)), np.sqrt(np.mean(np.log(ratios) ** 2))


def timed(work, *arguments, **options):
    started = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - started


def compare(api, table):
    """Prints a row. Returns the ratios of both errors, and both times."""
    seen, unseen, prices = table.split()
    model, seconds = timed(api.train, as_file(seen), target=table.target)
    estimates = api.price_file(model, unseen.drop(table.target))["prediction"].to_numpy()
    assert (estimates > 0).all(), "a held-out row has no positive price"
    x, y = prepared(pl.concat([seen, unseen]).drop(table.target)), np.log(table.prices(seen))
    boosters = [timed(fit, x[: len(seen)], y) for fit in BOOSTERS.values()]
    theirs = [errors(np.exp(each.predict(x[len(seen) :])), prices) for each, _ in boosters]
    ours, times = errors(estimates, prices), (seconds, boosters[0][1])
    ratios = ours / np.min(theirs, axis=0)
    row(
        table.title + "*" * table.items_recur,
        f"{ours[0]:.2f}", f"{100 * model['metrics']['validation']['mdape']:.2f}",
        *(f"{median:.2f}" for median, _ in theirs), *(f"{ratio:.3f}" for ratio in ratios),
        *(f"{taken:.1f} s" for taken in times),
    )  # fmt: skip
    return *ratios, *times


def run(folder, groups=(DEVELOPMENT, UNTUNED)):
    with Server(folder) as server:
        server.api.train(server.api.get("/example.csv").content)  # starts the child process
        for tables in groups:
            heading(
                "table", "median error, %", "as validated", *BOOSTERS, "ratio to the best",
                "the same for log-RMSE", "training", "LightGBM's",
            )  # fmt: skip
            found = np.array([compare(server.api, table) for table in tables])
            median, logs = geometric_mean(found[[not each.items_recur for each in tables], :2])
            ours, theirs = found[:, 2:].sum(axis=0)
            print(f"\nGeometric means without *: median error {median:.3f}, log-RMSE {logs:.3f}.")
            print(f"Training: {ours:.1f} s against {theirs:.1f} s, {theirs / ours:.1f}× as fast.")
