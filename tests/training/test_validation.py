"""Validation metrics are those of refitting on the same folds, and nothing leaks into a fold."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from sklearn.linear_model import ElasticNet, LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pricefit.core.fitting import Method, fit
from pricefit.core.moments import Moments
from pricefit.options.training import TrainOptions
from pricefit.training.data.loading import load_dataset
from pricefit.training.data.selection import select
from pricefit.training.fit.folds import Folds, tune_alpha
from tests.samples import design_of, houses, raw_of, scores_of, train_here

HOUSES = houses()


def groups_of(table, **options):
    """The group of each row of the table."""
    options = TrainOptions(**options)
    rows = load_dataset(select(raw_of(table, options), options), options).sample(len(table))
    return rows.groups[np.argsort(rows.row_numbers)]


def figures(prices, estimates):
    misses, relative = estimates - prices, np.abs(estimates / prices - 1)
    return {
        "mse": np.mean(misses**2),
        "rmse": np.mean(misses**2) ** 0.5,
        "mae": np.abs(misses).mean(),
        "r2": 1 - np.mean(misses**2) / prices.var(),
        "mdape": np.median(relative),
        "within_10": np.mean(relative <= 0.1),
        "within_20": np.mean(relative <= 0.2),
    }


@pytest.mark.parametrize(
    ("options", "reference"),
    [
        ({}, LinearRegression()),
        ({"folds": 3, "seed": 7, "degree": 2}, LinearRegression()),
        ({"log_target": True}, LinearRegression()),
        ({"penalty": "elastic_net", "alpha": 0.2}, ElasticNet(0.2, tol=1e-14, max_iter=10**5)),
    ],
)
def test_metrics_match_refitting_on_the_same_folds(options, reference):
    summary = train_here(HOUSES, **options).summary.model_dump()
    x, prices = design_of(HOUSES, summary), HOUSES["price"].to_numpy()
    there, back = (np.log, np.exp) if options.get("log_target") else (np.array, np.array)
    groups, estimates = groups_of(HOUSES, **options), np.empty(len(prices))
    assert len(set(groups)) == options.get("folds", 5)
    for held in (groups == group for group in set(groups)):
        fitted = make_pipeline(StandardScaler(), reference).fit(x[~held], there(prices[~held]))
        estimates[held] = back(fitted.predict(x[held]))
    del summary["metrics"]["validation"]["ratio_study"]
    assert summary["metrics"]["validation"] == approx(figures(prices, estimates), rel=1e-8)


def test_a_fold_that_loses_a_level_still_matches_refitting():
    table = HOUSES.with_columns(pool=pl.int_range(300) == 0).with_columns(pl.col("pool").cast(int))
    validation = train_here(table, features=["size", "pool"]).summary.metrics.validation
    x, prices = table.select("size", "pool").to_numpy(), table["price"].to_numpy()
    groups, estimates = groups_of(table, features=["size", "pool"]), np.empty(300)
    for held in (groups == group for group in range(5)):
        estimates[held] = LinearRegression().fit(x[~held], prices[~held]).predict(x[held])
    assert scores_of(validation) == approx(figures(prices, estimates), rel=1e-8)


def test_with_a_time_column_later_rows_are_predicted_from_earlier_ones():
    days = np.random.default_rng(0).integers(19_000, 19_100, 300)
    table = HOUSES.select("size", price=pl.col("price") + 900 * (days - 19_000))
    table = table.with_columns(sold=pl.Series(days).cast(pl.Date))
    groups, prices = groups_of(table, time_column="sold"), table["price"].to_numpy()
    x, estimates = np.column_stack([table["size"], days]), np.empty(300)
    for group in range(1, 6):
        earlier, held = groups < group, groups == group
        assert days[earlier].max() < days[held].min()
        flat_after_training = np.minimum(x[held], [np.inf, days[earlier].max()])
        fitted = LinearRegression().fit(x[earlier], prices[earlier])
        estimates[held] = fitted.predict(flat_after_training)
    validation = train_here(table, time_column="sold").summary.metrics.validation
    assert scores_of(validation) == approx(
        figures(prices[groups > 0], estimates[groups > 0]), rel=1e-8
    )


def test_duplicates_share_a_fold_whatever_their_ids():
    groups = groups_of(pl.concat([HOUSES, HOUSES]).with_row_index("id"))
    assert groups[:300].tolist() == groups[300:].tolist()


def test_no_folds_means_no_validation_but_still_an_interval():
    model = train_here(HOUSES, folds=0, penalty="ridge")
    assert model.summary.metrics.validation is None
    assert len(model.line.error_quantiles) == 300


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_a_fold_s_own_prices_reach_neither_its_alpha_nor_its_fit(l1_ratio):
    random = np.random.default_rng(0)
    columns = random.normal(size=(5, 21, 30))
    columns[:, -1] += 2 * columns[:, 0]

    def fold_thetas(columns):
        folds = Folds(dict(enumerate(map(Moments.of_columns, columns))), in_time=False)
        method = Method(l1_ratio=l1_ratio)
        tuning = tune_alpha(folds, method)
        return {
            held: fit(folds.merged(seen), replace(method, alpha=tuning.alpha_for(held))).theta
            for held, seen in folds.splits(folds.groups).items()
        }

    changed = columns.copy()
    changed[2, -1] = 5 * random.normal(size=30)
    before, after = fold_thetas(columns), fold_thetas(changed)
    assert_allclose(after[2], before[2], rtol=0, atol=0)
    assert not np.allclose(after[0], before[0])
