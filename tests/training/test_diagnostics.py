"""Each warning names what is at fault, and the option that it quotes cures it."""

import re

import polars as pl
import pytest
from pytest import approx

from tests.samples import houses, train_here, warned

HOUSES = houses()
ROW = pl.int_range(pl.len())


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
    message = warned(table, folds=folds, auto=False)["influential_rows"]
    assert message.startswith("Row 9 bends" if len(typos) == 1 else "Rows 9, 102 bend")
    cured = train_here(table, where=quoted_condition(message)).summary
    assert cured.rows == 300 - len(typos)
    assert cured.theta.weights["size"] == approx(120, rel=0.05)


def test_many_far_values_do_not_hide_each_other():
    table = HOUSES.with_columns(size=pl.when(ROW % 8 == 0).then(ROW + 700_000).otherwise("size"))
    message = warned(table, auto=False)["influential_rows"]
    assert message.startswith("Rows 2, 10, 18, 26, 34, 42, 50, 58, 66, 74 and 28 more bend")
    assert warned(table, where=quoted_condition(message)) == {}


def test_a_long_tail_is_not_blamed_for_a_typing_error_elsewhere():
    table = HOUSES.with_columns(
        size=pl.when(ROW == 7).then(2e6).otherwise("size"),
        lot=pl.when(ROW == 9).then(4000).otherwise(ROW % 50),
    )
    message = warned(table, auto=False)["influential_rows"]
    assert message.startswith("Row 9 bends")
    assert quoted_condition(message) == ["size<2000000"]


def test_no_condition_is_quoted_that_would_lose_the_blanks():
    size = pl.when(ROW == 7).then(2e6).when(ROW % 10 > 0).then("size")
    assert warned(HOUSES.with_columns(size=size), auto=False)["influential_rows"].endswith(
        "size=2000000."
    )


DEAR = houses(5000).with_columns(price=pl.when(ROW == 40).then(4e6).otherwise("price"))


def test_a_price_that_dominates_the_error_is_named_and_kept():
    message = warned(DEAR, auto=False)["dominant_errors"]
    assert message.startswith("Row 42 makes up")
    assert re.findall(r"\w+=\w+", message) == ["loss=huber", "auto=true"]


@pytest.mark.parametrize("options", [{"auto": True}, {"loss": "huber"}], ids=str)
def test_nothing_is_advised_that_was_tried(options):
    assert "=" not in warned(DEAR.head(1000), **options)["dominant_errors"]


def test_overfitting_is_not_called_a_typing_error():
    # Only the largest house says where the polynomial goes beyond the others.
    table = houses(60).with_columns(size=pl.when(ROW == 0).then(6000).otherwise("size"))
    table = table.with_columns(price=pl.when(ROW == 0).then(880_000).otherwise("price"))
    found = warned(table, degree=5)
    assert "overfits" in found["dominant_errors"]
    assert "influential_rows" not in found


def test_dropping_duplicates_is_advised_only_where_ids_agree():
    assert warned(pl.concat([HOUSES, HOUSES[4]])) == {}
    message = warned(pl.concat([HOUSES, HOUSES[:30]]))["duplicate_rows"]
    assert message.startswith("30 of 330")
    assert "=" not in message
    with_ids = HOUSES.with_row_index("id")
    message = warned(pl.concat([with_ids, with_ids[4]]))["duplicate_rows"]
    assert re.search("1 of 301.*rows 6, 302.*drop_duplicates=true", message)


@pytest.mark.parametrize("auto", [False, True])
def test_ames_has_few_warnings(data, auto):
    found = train_here(data / "prices/ames_kaggle_train.csv", auto=auto).summary.warnings
    assert len(found) <= 3
    assert not re.search("numeric=|where=|typing", " ".join(each.message for each in found))
