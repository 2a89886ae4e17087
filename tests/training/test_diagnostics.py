"""Each warning names what is at fault, and the option that it quotes cures it."""

import re

import numpy as np
import polars as pl
import pytest
from pytest import approx

from tests.samples import houses, train_here

HOUSES = houses()
ROW = pl.int_range(pl.len())


def warned(table, **options):
    return {notice.code: notice.message for notice in train_here(table, **options).summary.warnings}


def quoted_condition(message):
    return [re.search(r"where=(\S+)\.$", message)[1]]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("rows", [30, 1500])
def test_a_clean_table_has_no_warnings(rows, seed):
    assert warned(houses(rows, seed).drop("rooms")) == {}


def test_token_prices():
    table = HOUSES.with_columns(price=pl.when(ROW % 3 == 0).then(ROW % 2 * 10).otherwise("price"))
    message = warned(table)["token_prices"]
    assert "100 of 300" in message
    assert "rows 2, 5, 8" in message
    assert train_here(table, where=quoted_condition(message)).summary.rows == 200


@pytest.mark.parametrize("folds", [5, 0])
@pytest.mark.parametrize("typos", [[7], [7, 100]])
def test_a_mistyped_area_that_bends_the_fit(typos, folds):
    table = HOUSES.with_columns(
        size=pl.col("size") * pl.when(ROW.is_in(typos)).then(1000).otherwise(1)
    )
    message = warned(table, folds=folds)["influential_rows"]
    assert message.startswith("Row 9 bends" if len(typos) == 1 else "Rows 9, 102 bend")
    cured = train_here(table, where=quoted_condition(message)).summary
    assert cured.rows == 300 - len(typos)
    assert cured.theta.weights["size"] == approx(120, rel=0.05)


def test_a_mistyped_price_that_dominates_the_error():
    table = houses(5000).with_columns(price=pl.when(ROW == 40).then(4e6).otherwise("price"))
    message = warned(table)["dominant_errors"]
    assert message.startswith("Row 42 makes up")
    assert warned(table, where=quoted_condition(message)) == {}


def test_duplicate_rows():
    table = pl.concat([HOUSES, HOUSES[4]]).with_row_index("id")
    assert "1 of 301" in warned(table)["duplicate_rows"]
    assert "rows 6, 302" in warned(table)["duplicate_rows"]
    assert train_here(table, drop_duplicates=True).summary.rows == 300


FEES = np.random.default_rng(1).lognormal(11, 1, 300).round()


@pytest.mark.parametrize(
    ("columns", "named"),
    [
        ({"euros": (pl.col("price") * 0.92).round()}, {"euros"}),
        ({"fees": FEES, "total": pl.col("price") + FEES}, {"fees", "total"}),
        ({"per_foot": (pl.col("price") / pl.col("size")).round(1)}, {"per_foot", "size"}),
    ],
)
def test_columns_that_give_the_price_away(columns, named):
    table = HOUSES.with_columns(**columns)
    message = warned(table)["target_leak"]
    assert {name for name in table.columns if name in message.split(" give")[0]} == named
    assert "target_leak" not in warned(table, exclude=[re.search(r"exclude=(.*)\.$", message)[1]])


@pytest.mark.parametrize(
    ("file", "target", "culprit"),
    [
        ("wroclaw_semicolon_decimal_comma", "price_PLN", "price_EUR"),
        ("brazil_houses_to_rent", "rent amount", "total"),
    ],
)
def test_leaks_in_real_files(data, file, target, culprit):
    assert culprit in warned(data / f"messy/{file}.csv", target=target)["target_leak"]
