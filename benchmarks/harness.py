"""Generated tables, timing, and the printed results."""

import subprocess
import time

import numpy as np
import polars as pl

RUNS = 9
LEVELS = {"kind": 6, "district": 25, "street": 300}


def sales(rows, numbers, categories=False, seed=0):
    """Correlated numbers with four decimals, of which the first twenty move the price."""
    random = np.random.default_rng(seed)
    x = (random.normal(size=(numbers, rows)) + 0.5 * random.normal(size=rows)) * 10 + 100
    price = 200_000 + random.normal(0, 500, min(numbers, 20)) @ (x[:20] - 100)
    table = {f"x{at}": line.round(4) for at, line in enumerate(x)}
    for name, count in LEVELS.items() if categories else ():
        codes = random.integers(count, size=rows)
        price += random.normal(0, 5000, count)[codes]
        table[name] = pl.Series([f"{name}_{code}" for code in range(count)]).gather(codes)
    return pl.DataFrame(table | {"price": (price + random.normal(0, 10_000, rows)).round(2)})


def dated(table):
    days = np.random.default_rng(0).integers(15_000, 20_000, len(table))
    return table.with_columns(sold=pl.Series(days).cast(pl.Date))


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def race(*works, runs=RUNS):
    """The median time of each, taking turns after one run to warm up."""
    times = [[seconds(work) for work in works] for _ in range(runs + 1)]
    return np.median(times[1:], axis=0)


def post_file(url, path, **options):
    """With curl, which takes less of the machine than a Python client would."""
    fields = [part for name, value in options.items() for part in ("-F", f"{name}={value}")]
    command = ["curl", "-sS", "--noproxy", "*", "--fail", "-o", "/dev/null", "-F", f"file=@{path}"]
    subprocess.run([*command, *fields, url], check=True)


def heading(*columns):
    print("\n| " + " | ".join(columns) + " |\n|" + "---|" * len(columns), flush=True)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def geometric_mean(rows):
    return np.exp(np.log(rows).mean(axis=0))
