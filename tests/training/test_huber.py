import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from pytest import approx

from tests.samples import design_of, houses, scores_of, theta_of, train_here
from tests.training.test_validation import figures, groups_of


def with_typos(factor):
    rows = pl.int_range(300).is_in([3, 50, 200])
    return houses().with_columns(price=pl.col("price") * pl.when(rows).then(factor).otherwise(1))


def reference(x, y):
    model = sm.RLM(y, sm.add_constant(x), M=sm.robust.norms.HuberT())
    return model.fit(maxiter=500, tol=1e-12, conv="coefs")


@pytest.mark.parametrize("factor", [1, 10, 1e6])
def test_matches_statsmodels(factor):
    table = with_typos(factor)
    model = train_here(table, loss="huber")
    summary = model.summary.model_dump()
    theirs = reference(design_of(table, summary), table["price"].to_numpy())
    assert summary["solver"]["converged"]
    assert_allclose(theta_of(summary), theirs.params, rtol=1e-5)
    cost = theirs.scale**2 * theirs.model.M.rho(theirs.resid / theirs.scale).mean()
    assert summary["metrics"]["train"]["cost"] == approx(cost, rel=1e-5)
    assert model.history.cost[-1] == approx(cost, rel=1e-5)
    assert not model.line.least_squares


def test_each_fold_is_fitted_to_its_own_rows():
    table = with_typos(10)
    summary = train_here(table, loss="huber").summary
    x, prices = design_of(table, summary.model_dump()), table["price"].to_numpy()
    groups, estimates = groups_of(table), np.empty(300)
    for held in (groups == group for group in range(5)):
        estimates[held] = reference(x[~held], prices[~held]).predict(sm.add_constant(x)[held])
    assert scores_of(summary.metrics.validation) == approx(figures(prices, estimates), rel=1e-5)


@pytest.mark.parametrize("penalty", ["ridge", "lasso"])
def test_a_wild_price_does_not_choose_the_penalty(penalty):
    summary = train_here(with_typos(1000), loss="huber", penalty=penalty).summary
    assert summary.theta.weights["size"] == approx(120, rel=0.05)


def test_an_exact_line_with_one_typo():
    table = {"x": list(range(20)), "price": [10.0 + 2 * x for x in range(19)] + [4800.0]}
    summary = train_here(table, loss="huber", folds=0).summary
    assert theta_of(summary.model_dump()) == approx([10, 2], abs=1e-4)
