"""Columns made from the price are left out if their names agree, and otherwise warned of."""

import re

import numpy as np
import polars as pl
import pytest

from tests.samples import dropped, houses, train_here, warned

HOUSES = houses()
ROW, PRICE = pl.int_range(pl.len()), pl.col("price")
RANDOM = np.random.default_rng(1)
FEES, DUES = RANDOM.lognormal(11, 1, (2, 300)).round()
NOISE = RANDOM.lognormal(0, 0.3, 300)
PER_FOOT = (PRICE / pl.col("size")).round()
MADE = {
    "price_eur": (PRICE * 0.92).round(),
    "log_price": PRICE.log(),
    "$/SQUARE FEET": PER_FOOT,
    "per_room": (PRICE / pl.col("rooms")).round(),
    "total": PRICE + FEES + DUES + 500,
}


def with_made(name, values):
    return HOUSES.with_columns(values.alias(name), hoa=FEES, dues=DUES)


@pytest.mark.parametrize("name", MADE)
@pytest.mark.parametrize("filled", [4, 3, 2], ids="{}/4 filled".format)
def test_it_is_left_out_with_the_reason(name, filled):
    table = with_made(name, pl.when(filled > ROW % 4).then(MADE[name]))
    summary = train_here(table).summary
    assert [(each.name, each.reason[:19]) for each in summary.dropped] == [
        (name, "made from the price")
    ]
    assert summary.theta == train_here(table.drop(name)).summary.theta
    assert summary.warnings == []


@pytest.mark.parametrize("name", ["price_eur", "$/SQUARE FEET", "total"])
def test_it_need_hold_for_only_three_rows_in_five(name):
    table = with_made(name, pl.when(ROW % 5 < 3).then(MADE[name]).otherwise(MADE[name] * NOISE))
    assert list(dropped(table)) == [name]


def test_features_brings_it_back():
    summary = train_here(with_made("per_foot", PER_FOOT), features=["size", "per_foot"]).summary
    assert [each.name for each in summary.features] == ["size", "per_foot"]
    assert "target_leak" in [notice.code for notice in summary.warnings]


@pytest.mark.parametrize(
    ("name", "parts"),
    [("price_eur", set()), ("$/SQUARE FEET", {"size"}), ("total", {"hoa", "dues"})],
)
def test_under_another_name_it_is_warned_of(name, parts):
    table = with_made("x7", MADE[name])
    message = warned(table)["target_leak"]
    assert {name for name in table.columns if name in message.split(" give")[0]} == {"x7", *parts}
    assert re.search(r"exclude=(.*)\.$", message)[1] == "x7"
    assert warned(table, exclude=["x7"]) == {}


def test_one_does_not_hide_another():
    insurance = (PRICE * 0.013).round()
    table = HOUSES.with_columns(hoa=FEES, insurance=insurance, total=PRICE + FEES + insurance)
    assert list(dropped(table)) == ["insurance", "total"]


def test_an_asking_price_is_known_before_the_sale():
    asked = (PRICE * NOISE**0.03).round()
    table = HOUSES.with_columns(list_price=asked, list_per_foot=asked / pl.col("size"))
    assert dropped(table) == {}
    assert "target_leak" not in warned(table)
    table = HOUSES.with_columns(list_price=PRICE * NOISE, sale_to_list_ratio=1 / NOISE)
    assert list(dropped(table)) == ["sale_to_list_ratio"]


def test_the_only_feature_stays():
    assert dropped(HOUSES.select("price", price_eur=MADE["price_eur"])) == {}


@pytest.mark.parametrize("rows", [12, 20, 40, 300])
def test_good_predictors_with_such_names_stay(rows):
    for seed in range(10):
        random = np.random.default_rng(seed)
        table = houses(rows, seed).select("size", "age", "price")
        table = table.with_columns(
            tax=(PRICE * random.lognormal(-4, 0.08, rows)).round(),
            price_of_neighbours=PRICE * random.lognormal(0, 0.1, rows),
            km_per_day=random.lognormal(3, 0.3, rows),
        )
        assert dropped(table) == {}


@pytest.mark.parametrize(
    ("file", "target", "made"),
    [
        ("wroclaw_semicolon_decimal_comma", "price_PLN", ["price_EUR"]),
        ("brazil_houses_to_rent", "rent amount", ["fire insurance", "total"]),
    ],
)
def test_real_files(data, file, target, made):
    reasons = dropped(data / f"messy/{file}.csv", target=target)
    assert [name for name, reason in reasons.items() if reason.startswith("made from")] == made
