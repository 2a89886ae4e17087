"""Ids are no quantities. They keep a sale's rows in one fold, and tell duplicates apart."""

import numpy as np
import polars as pl
import pytest
from pytest import approx

from pricefit.errors import InvalidInputError
from pricefit.options.training import TrainOptions
from pricefit.tables import open_frame
from pricefit.training.data.batch import join
from pricefit.training.data.loading import load_dataset
from pricefit.training.data.selection import select
from tests.samples import dropped, houses, scores_of, train_here, warned

ROW = pl.int_range(pl.len())
HOUSES = houses()
RANDOM = np.random.default_rng(0)
SALES = pl.DataFrame(
    {
        "sale_id": [f"2024-{101 + at}" for at in range(20)],
        "street": [f"Rue {letter}" for letter in "ABCDEFGHIJKLMNOPQRST"],
        "price": RANDOM.integers(200, 800, 20) * 1000,
    }
)
# Each sale is of four parcels.
DEEDS = pl.concat([SALES] * 4).with_columns(land=RANDOM.integers(100, 900, 80))


def loaded(table, **options):
    """The rows in the table's order."""
    options = TrainOptions(**options)
    rows = join(load_dataset(select(open_frame(table, options), options), options).batches)
    return rows.take(np.argsort(rows.row_numbers))


@pytest.mark.parametrize(
    "options",
    [{}, {"auto": True}, {"exclude": ["sale_id"]}, {"features": ["street", "land"]}],
    ids=str,
)
def test_one_sale_on_many_rows_does_not_vouch_for_itself(options):
    summary = train_here(DEEDS, **options).summary
    assert summary.metrics.validation.mdape > 0.15
    assert "sale_id" in [column.name for column in summary.dropped]
    assert "group=sale_id" in summary.warnings[0].message


@pytest.mark.parametrize("name", ["Deed No", "id_mutation", "SaleID", "Document #"])
def test_numbered_sales_are_found_too(name):
    table = DEEDS.drop("sale_id").with_columns((ROW % 20 + 7000).alias(name))
    assert dropped(table)[name] == "the rows' groups"


def test_a_group_has_one_hash_and_one_fold_and_other_rows_keep_theirs():
    alone = DEEDS.head(10).with_columns(
        sale_id=pl.when(ROW % 2 == 0).then(pl.format("2025-{}", ROW)), land=ROW
    )
    table = pl.concat([DEEDS, alone], how="vertical_relaxed")
    rows, without = loaded(table), loaded(table.drop("sale_id"))
    for values in (rows.hashes, rows.groups):
        assert (values[:80].reshape(4, 20) == values[:20]).all()
    assert len(set(rows.hashes)) == 30
    assert np.bincount(rows.groups[:20]).tolist() == [4] * 5
    assert rows.groups[80:].tolist() == without.groups[80:].tolist()


def test_a_house_that_is_sold_again_is_no_group():
    table = HOUSES.with_columns(id=ROW % 280 * 7)
    assert warned(table) == {}
    assert train_here(table).summary.metrics == train_here(HOUSES).summary.metrics


def test_a_group_can_be_named():
    table = HOUSES.with_columns(district=ROW % 7)
    assert dropped(table, group="District") == {"district": "the rows' groups"}
    folds = loaded(table, group="district").groups
    assert (folds[7:] == folds[:-7]).all()
    assert "district" not in dropped(table, group="district", features=["size", "district"])
    with pytest.raises(InvalidInputError, match="group, and the target"):
        train_here(table, group="price")


def test_in_time_a_group_is_in_the_period_of_its_last_row():
    table = HOUSES.with_columns(day=ROW, deal=pl.when(ROW.is_in([0, 299])).then(1))
    periods = loaded(table, group="deal", time_column="day").groups
    assert periods[[0, 1, 299]].tolist() == [5, 0, 5]


@pytest.mark.parametrize("options", [{}, {"group": "street"}, {"auto": True}], ids=str)
def test_options_posted_back_give_the_same_model(options):
    table = DEEDS.with_columns(per_metre=pl.col("price") / pl.col("land"))
    first = train_here(table, **options).summary
    posted = {name: value for name, value in first.options.items() if value is not None}
    again = train_here(table, **posted).summary
    assert (again.theta, again.metrics, again.dropped) == (
        first.theta,
        first.metrics,
        first.dropped,
    )


def test_the_order_of_rows_changes_no_group():
    first, second = (train_here(x).summary.metrics.validation for x in (DEEDS, DEEDS.reverse()))
    assert scores_of(first) == approx(scores_of(second))


# Three like parcels, and one that is listed twice.
PARCELS = pl.concat([HOUSES.head(46), HOUSES[5], HOUSES[5]]).with_columns(
    parcel_id=pl.format("P-{}", ROW + 100)
)
PARCELS = pl.concat([PARCELS, PARCELS[3]])


@pytest.mark.parametrize("options", [{}, {"features": ["size"]}], ids=str)
def test_rows_whose_ids_differ_are_not_duplicates(options):
    assert train_here(PARCELS, drop_duplicates=True, **options).summary.rows == 48


def test_row_numbers_are_not_ids():
    table = PARCELS.drop("parcel_id").with_row_index("index")
    assert train_here(table, drop_duplicates=True).summary.rows == 46


def test_ids_too_many_to_keep_still_count(monkeypatch):
    monkeypatch.setattr("pricefit.tables.types.category_column.MOST_LABELS", 4)
    assert train_here(PARCELS, drop_duplicates=True).summary.rows == 48
    assert len(set(loaded(DEEDS).hashes)) == 20


@pytest.mark.parametrize("name", ["MLS#", "phone", "Agent Phone", "PARCELNO", "listing_number"])
@pytest.mark.parametrize("distinct", [300, 150])
def test_ids_and_phone_numbers_are_no_quantities(name, distinct):
    table = HOUSES.with_columns((ROW % distinct * 977 + 5_551_230_000).alias(name))
    assert list(dropped(table)) == [name]
    assert name in train_here(table, numeric=[name]).summary.theta.weights


def test_a_few_ids_are_a_category():
    table = HOUSES.with_columns(shop_id=ROW % 3, price=pl.col("price") + 90_000 * (ROW % 3 == 1))
    model = train_here(table)
    prices = [
        model.quote(HOUSES.drop("price").row(0, named=True) | {"shop_id": shop}).prediction
        for shop in range(3)
    ]
    assert np.diff(prices) == approx([90_000, -90_000], rel=0.1)


@pytest.mark.parametrize("name", ["# of rooms", "Rooms #", "floor_no", "number of doors", "index"])
def test_counts_are_quantities(name):
    assert name in train_here(HOUSES.rename({"rooms": name})).summary.theta.weights
