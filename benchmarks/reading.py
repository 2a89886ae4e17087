"""Time the file reader against polars.read_csv on generated tables.

python -m benchmarks.reading [WORD]   runs the cases whose name holds WORD, or all of them
"""

import io
import sys
import tempfile
import time
from collections.abc import Callable
from typing import BinaryIO

import numpy as np
import polars as pl

from app.tables import ReadOptions, Sheet, open_sheet, read_table, write_priced

MILLION = 1_000_000
rng = np.random.default_rng(0)


def numbers(rows: int, columns: int) -> pl.DataFrame:
    return pl.DataFrame({f"x{i}": rng.normal(100, 30, rows).round(4) for i in range(columns)})


def with_text(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(
        pl.Series(name, [f"{name} {i}" for i in range(levels)])[rng.integers(levels, size=MILLION)]
        for name, levels in {"kind": 6, "city": 25, "street": 300}.items()
    )


def with_dollars(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(
        price=pl.Series([f"${price:,.2f}" for price in rng.uniform(500, 2e6, MILLION)])
    )


def with_dates(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(sold=pl.Series(rng.integers(15_000, 20_000, MILLION)).cast(pl.Date))


def with_a_bad_last_cell(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(frame["x0"].cast(pl.String).scatter(MILLION - 1, "ask"))


CASES: dict[str, Callable[[], pl.DataFrame]] = {
    "47 x 3 numbers": lambda: numbers(47, 3),
    "1M x 16 numbers": lambda: numbers(MILLION, 16),
    "1M x 16 numbers, 3 text": lambda: with_text(numbers(MILLION, 16)),
    "1M x 16 numbers, 1 date": lambda: with_dates(numbers(MILLION, 16)),
    "1M x 16, a bad last cell": lambda: with_a_bad_last_cell(numbers(MILLION, 16)),
    "20k x 2,000 numbers": lambda: numbers(20_000, 2_000),
    "1M x 3 numbers, $1,234.00": lambda: with_dollars(numbers(MILLION, 3)),
    "1M of $1,234.00 alone": lambda: with_dollars(numbers(MILLION, 1)).select("price"),
}


def fastest(*jobs: Callable[[], object], runs: int = 7) -> list[float]:
    """Milliseconds for each job. They take turns, so that a busy moment slows them alike."""
    times = np.empty((runs, len(jobs)))
    for run in range(runs):
        for i, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            times[run, i] = time.perf_counter() - start
    return (1000 * times.min(axis=0)).tolist()


def opened(file: BinaryIO) -> Sheet:
    return open_sheet(file, ReadOptions(), max_bytes=2**32)


def measure(name: str, frame: pl.DataFrame) -> None:
    prices = dict.fromkeys(["prediction", "lower", "upper"], rng.normal(3e5, 5e4, frame.height))
    added = {**prices, "note": [None] * frame.height}
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        frame.write_csv(file.name)
        theirs, ours = fastest(
            lambda: pl.read_csv(file.name, ignore_errors=True), lambda: read_table(opened(file))
        )
        (both,) = fastest(lambda: write_priced(opened(file), added, io.BytesIO()), runs=2)
    print(f"| {name} | {theirs:.1f} | {ours:.1f} | {ours / theirs:.2f} | {both:.0f} |", flush=True)


if __name__ == "__main__":
    print("| table | polars, ms | pricefit, ms | ratio | open and write back, ms |")
    print("|---|---|---|---|---|")
    for name, make in CASES.items():
        if "".join(sys.argv[1:]) in name:
            measure(name, make())
