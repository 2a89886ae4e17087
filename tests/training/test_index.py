import numpy as np
import polars as pl
import pytest
from pytest import approx

import pricefit
from tests.samples import houses, monthly_sales
from tests.servers import problem

MARKET = [1, 1.01, 1.03, 1.15, 1.2, 1.1, 0.98, 1, 1.02, 1.1]


@pytest.mark.parametrize("options", [{"log_target": True}, {"degree": 2}, {"auto": True}], ids=str)
def test_the_index_follows_the_market_and_not_the_mix_of_sales(api, options):
    model = api.train(pl.concat(monthly_sales(MARKET, rows=100)), **options)
    periods = api.read(model, "index")["periods"]
    assert [each["period"] for each in periods] == [f"2024-{n:02}" for n in range(1, 11)]
    assert {each["rows"] for each in periods} == {100}
    assert periods[0]["index"] == 100
    assert [each["index"] for each in periods] == approx(100 * np.array(MARKET), abs=2)


def test_chance_is_not_shown_as_movement():
    table = pl.concat(monthly_sales([1] * 24, rows=6))
    periods = pricefit.train(table, log_target=True).index.periods
    # The median of six sales is 1.5% out, as a rule.
    assert np.abs(np.diff([each.index for each in periods])).mean() < 0.8


@pytest.mark.parametrize(("rows", "names"), [(2, ["2024-Q1", "2024-Q2"]), (1, ["2024", "2025"])])
def test_few_sales_make_longer_periods(rows, names):
    periods = pricefit.train(pl.concat(monthly_sales([1] * 24, rows))).index.periods
    assert [each.period for each in periods[:2]] == names


def test_of_two_dates_the_later_is_the_sale_and_blanks_are_left_out():
    table = pl.concat(monthly_sales([1, 1.1]))
    built = pl.Series([f"19{50 + n % 40}-06-01" for n in range(len(table))])
    table = table.select(built.alias("built"), pl.all())
    table[0, "sold"] = None
    periods = pricefit.train(table).index.periods
    assert [(each.period, each.rows) for each in periods] == [("2024-01", 59), ("2024-02", 60)]


def test_no_date_no_index(api):
    model = api.train(houses(50))
    assert problem(api.get(f"/models/{model['id']}/index"))["code"] == "no_index"
