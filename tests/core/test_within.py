"""A category of many levels is eliminated from the fit, which must change nothing."""

import numpy as np
import polars as pl
import pytest
from pytest import approx

import pricefit
from pricefit.features.terms import levels
from tests.samples import dropped, houses, train_here

RANDOM = np.random.default_rng(0)
STREETS = RANDOM.integers(260, size=1500)
SALES = houses(1500).with_columns(
    street=pl.Series([f"s{at}" for at in STREETS]),
    side=pl.Series(RANDOM.choice(["even", "odd"], 1500)),
    price=pl.col("price") + RANDOM.normal(0, 30_000, 260)[STREETS],
    weight=RANDOM.uniform(1, 3, 1500),
)
PLAIN = {"auto": False, "min_level_rows": 1}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weight": "weight"},
        {"loss": "huber", "min_level_rows": 4},
        {"features": ["street"]},
        {"solver": "normal_equation", "std_errors": "robust"},
        {"penalty": "ridge", "alpha": 0.01},
        {"fit_intercept": False},
    ],
    ids=str,
)
def test_it_gives_the_dense_fit(options, monkeypatch, tmp_path):
    train_here(SALES, **PLAIN | options).save(tmp_path / "model")
    ours = pricefit.load(tmp_path / "model")
    assert len(ours.moments.block) >= 200
    monkeypatch.setattr(levels, "BLOCK_TERMS", 10_000)
    dense = train_here(SALES, **PLAIN | options)
    assert not dense.moments.block
    assert ours.summary.theta.weights == approx(dense.summary.theta.weights, rel=1e-6)
    assert ours.summary.metrics.validation.mse == approx(dense.summary.metrics.validation.mse)
    assert ours.history.cost[0] == approx(dense.history.cost[0])
    assert ours.line.spreads == approx(dense.line.spreads)
    for asked in (SALES.row(0, named=True), {"street": "s7"}):
        assert dict(ours.quote(asked).interval) == approx(dict(dense.quote(asked).interval))


def test_what_the_category_determines_is_redundant_and_still_stands_in_for_it():
    table = SALES.with_columns(district=pl.Series([f"d{at % 4}" for at in STREETS]))
    assert list(dropped(table, **PLAIN)) == ["district"]
    known = {"size": 2000, "district": "d1"}
    reduced = train_here(table, features=list(known), **PLAIN).quote(known)
    assert train_here(table, **PLAIN).quote(known).prediction == approx(reduced.prediction)
