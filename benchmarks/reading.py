"""The file reader beside polars.read_csv, which types nothing as carefully."""

from functools import partial

import fastexcel
import polars as pl

from benchmarks.harness import dated, heading, race, row, sales
from pricefit.options.reading import ReadOptions
from pricefit.tables import open_table, read_table

MILLION = 1_000_000


def in_dollars(table):
    return table.with_columns(price=pl.Series([f"${price:,.2f}" for price in table["price"]]))


def with_a_bad_last_cell(table):
    return table.with_columns(table["x0"].cast(pl.String).scatter(len(table) - 1, "ask"))


CASES = {
    "1M × 16 numbers": lambda: sales(MILLION, 15),
    "the same, plus 3 categories": lambda: sales(MILLION, 15, categories=True),
    "the same, plus a date": lambda: dated(sales(MILLION, 15)),
    "the same, with a word in the last row": lambda: with_a_bad_last_cell(sales(MILLION, 15)),
    "20k × 2,000 numbers": lambda: sales(20_000, 2000),
    "1M of `$1,234.00`, beside 3 numbers": lambda: in_dollars(sales(MILLION, 3)),
    "1M of `$1,234.00`, beside 1 number": lambda: in_dollars(sales(MILLION, 1)),
    "1M of `$1,234.00`, alone": lambda: in_dollars(sales(MILLION, 1)).select("price"),
}


def read(path):
    with path.open("rb") as file:
        read_table(open_table(file, ReadOptions(), max_bytes=1 << 32))


def run(folder):
    heading("reading", "pricefit", "polars", "ratio")
    for name, table in CASES.items():
        table().write_csv(path := folder / "table.csv")
        peer = partial(pl.read_csv, path, ignore_errors="word" in name)
        ours, theirs = race(partial(read, path), peer, runs=9)
        row(name, f"{ours * 1000:.0f} ms", f"{theirs * 1000:.0f} ms", f"{ours / theirs:.2f}")
    dated(sales(100_000, 10, categories=True)).write_excel(path := folder / "table.xlsx")
    ours, theirs = race(
        partial(read, path), lambda: fastexcel.read_excel(path).load_sheet(0).to_polars(), runs=5
    )
    row(
        "a workbook of 100k × 15, beside fastexcel",
        f"{ours * 1000:.0f} ms",
        f"{theirs * 1000:.0f} ms",
        f"{ours / theirs:.2f}",
    )
