import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from pytest import approx
from sklearn.linear_model import ElasticNet

from tests.samples import design_of, houses, theta_of

WEIGHTS = np.random.default_rng(0).uniform(1, 40, 150).round(2)
TABLE = houses(150).with_columns(w=WEIGHTS)
PRICES = TABLE["price"].to_numpy()


def test_weighted_least_squares_matches_statsmodels(api):
    model = api.train(TABLE, weight="w")
    x = sm.add_constant(design_of(TABLE, model))
    theirs = sm.WLS(PRICES, x, WEIGHTS).fit()
    rows = api.read(model, "coefficients")["coefficients"]
    for ours, expected in ("estimate", theirs.params), ("std_error", theirs.bse):
        assert_allclose([row[ours] for row in rows], expected, rtol=1e-9)
    train = model["metrics"]["train"]
    assert (train["r2"], train["f_statistic"]) == approx((theirs.rsquared, theirs.fvalue), rel=1e-9)
    interval = api.ask(model, **TABLE.row(0, named=True))["interval"]
    expected = theirs.get_prediction(x[:1], weights=WEIGHTS.mean()).conf_int(obs=True, alpha=0.1)
    assert_allclose([interval["lower"], interval["upper"]], expected[0], rtol=1e-9)


def test_a_weighted_penalty_matches_scikit_learn(api):
    model = api.train(TABLE, weight="w", penalty="elastic_net", alpha=0.3, standardize=False)
    theirs = ElasticNet(0.3, tol=1e-14, max_iter=10**5)
    theirs.fit(design_of(TABLE, model), PRICES, WEIGHTS)
    assert_allclose(theta_of(model)[1:], theirs.coef_, rtol=1e-7)


@pytest.mark.parametrize("options", [{}, {"loss": "huber"}, {"auto": True}], ids=str)
def test_rows_of_next_to_no_weight_do_not_move_the_price(api, options):
    wrong = TABLE.head(40).with_columns(pl.col("price") * 2, w=1e-9)
    model = api.train(pl.concat([TABLE, wrong]), weight="w", **options)
    asked = {"size": 2000, "rooms": 3, "age": 10, "city": "Austin"}
    assert api.ask(model, **asked)["prediction"] == approx(396_000, rel=0.02)


def test_a_zero_weight_leaves_its_row_out_and_a_bad_one_is_named(api):
    text = "x,w,price\n1,1,1\n2,{},50\n3,2,3\n4,1,4\n"
    model = api.train(text.format(0), weight="w")
    assert (model["rows_filtered"], theta_of(model)) == (1, approx([0, 1], abs=1e-9))
    for bad in ("-1", ""):
        assert "row 3" in api.refusal(text.format(bad), weight="w")["detail"]
