"""Year 0 and mileage 2147483647 bend no automatic model, and a plain line names their rows."""

import numpy as np
import polars as pl
import pytest
from pytest import approx

import pricefit
from pricefit.training.data.placeholders import placeholders
from tests.samples import train_here, warned

ROW = pl.int_range(pl.len())


def cars(rows):
    random = np.random.default_rng(0)
    year, mileage = random.integers(1995, 2025, rows), random.integers(0, 200_000, rows)
    price = 30_000 + 600 * (year - 2010) - mileage / 20 + random.normal(0, 300, rows)
    return pl.DataFrame({"year": year, "mileage": mileage, "price": price.round()})


def with_value(table, name, value, where):
    return table.with_columns(pl.when(where).then(value).otherwise(name).alias(name))


@pytest.mark.parametrize(("rows", "every"), [(48, 8), (48, 48), (400, 3)])
@pytest.mark.parametrize(
    ("name", "value"), [("year", 0), ("year", 9999), ("mileage", 2147483647), ("mileage", 999999)]
)
def test_an_automatic_model_is_not_bent(name, value, rows, every):
    model = train_here(with_value(cars(rows), name, value, ROW % every == 0), auto=True)
    assert model.quote(year=2020, mileage=20_000).prediction == approx(35_000, rel=0.015)
    assert model.quote(year=2000, mileage=180_000).prediction == approx(15_000, rel=0.03)
    notice = model.summary.warnings[0]
    assert notice.message.startswith(f"'{name}' is {value} in {-(-rows // every)} row")
    assert model.summary.dropped == []
    assert "auto=" not in notice.message


def test_a_row_with_one_is_priced_like_the_others_that_have_it(tmp_path):
    # No garage, and so no year for it.
    table = cars(400).with_columns(
        garage_year=pl.when(ROW % 4 == 0).then(0).otherwise(1950 + ROW % 61),
        price=pl.col("price") - 5000 * (ROW % 4 == 0),
    )
    train_here(table, auto=True).save(tmp_path / "model.json")
    model = pricefit.load(tmp_path / "model.json")
    quote = model.quote(year=2010, mileage=100_000, garage_year=0)
    assert (quote.prediction, quote.warnings) == (approx(20_000, rel=0.02), [])
    assert model.predict(table)["prediction"].to_numpy() == approx(table["price"], abs=1500)


def test_a_plain_line_is_exact_and_names_the_rows():
    table = with_value(cars(48), "year", 0, ROW % 8 == 0)
    table = with_value(table, "mileage", 2147483647, ROW.is_in([1, 2]))
    summary = train_here(table, auto=False).summary
    terms = np.column_stack([np.ones(48), table["year"], table["mileage"] / 1e6])
    _, year, mileage = np.linalg.lstsq(terms, table["price"].to_numpy())[0]
    assert summary.theta.weights == approx({"year": year, "mileage": mileage / 1e6})
    years, mileages = (x.message for x in summary.warnings if x.code == "placeholder_values")
    assert years.startswith("'year' is 0 in 6 rows (2, 10, 18, 26, 34, 42)")
    assert mileages.startswith("'mileage' is 2147483647 in 2 rows (3, 4)")
    emptied = table.with_columns(
        pl.col("year").replace(0, None), pl.col("mileage").replace(2147483647, None)
    )
    assert "placeholder_values" not in warned(emptied, auto=False)


def test_one_that_hides_behind_another_is_found(monkeypatch):
    monkeypatch.setattr("pricefit.training.data.statistics.SAMPLE_ROWS", 20)
    table = with_value(cars(400), "mileage", 2147483647, ROW == 1)
    table = with_value(table, "mileage", 9999999, ROW == 2)
    mileage = train_here(table, auto=True).line.design.numbers[1]
    assert sorted(mileage.placeholders) == [9999999, 2147483647]
    assert mileage.highest < 200_000


@pytest.mark.parametrize(
    ("values", "found"),
    [
        ([0] * 96 + [1950, 1980, 2000, 2010], ()),  # never renovated
        ([0] * 40 + list(range(200, 2000, 30)), ()),  # no basement
        ([0] * 10 + list(range(5000, 200_000, 3000)), ()),  # new cars
        ([0, 1] * 20, ()),
        ([999, 1197, 1198, 1199, 1248], ()),  # engines
        ([80, 90, 100, 110, 5000, 5400], ()),  # warehouses
        ([-999, -400, *range(600, 4000, 50)], ()),
        ([-999, *range(600, 4000, 50), 9999], (-999, 9999)),
        ([0, 1] * 20 + [99], (99,)),
        ([-1, 0, 0, *range(1950, 2020), 9999], (-1, 0, 9999)),
    ],
)
def test_real_values_are_not_taken_for_placeholders(values, found):
    assert placeholders(np.array(values, float), min(values), max(values)) == found
