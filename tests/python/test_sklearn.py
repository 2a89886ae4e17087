import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from pricefit.sklearn import PriceRegressor
from tests.samples import houses

HOUSES = houses(150)
X, PRICES = HOUSES["size", "rooms", "age"].to_numpy(), HOUSES["price"].to_numpy()
EXCEPTIONS = {
    "check_sample_weight_equivalence_on_dense_data": "Its table has more columns than rows, "
    "which pricefit refuses to fit without a penalty."
}


@parametrize_with_checks([PriceRegressor()], expected_failed_checks=lambda _: EXCEPTIONS)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("weights", [None, np.arange(150) % 4])
def test_in_a_pipeline_it_equals_linear_regression(weights):
    ours = make_pipeline(StandardScaler(), clone(PriceRegressor()))
    ours.fit(X, PRICES, priceregressor__sample_weight=weights)
    theirs = LinearRegression().fit(X, PRICES, weights)
    assert_allclose(ours.predict(X), theirs.predict(X), rtol=1e-9)


@pytest.mark.parametrize("table", [HOUSES, HOUSES.to_pandas()], ids=["polars", "pandas"])
def test_cross_validation_on_a_frame_with_text(table):
    with_city = cross_val_score(PriceRegressor(), table[["size", "rooms", "age", "city"]], PRICES)
    assert with_city.mean() > cross_val_score(PriceRegressor(), X, PRICES).mean() > 0.9


def test_a_grid_search_sets_the_options():
    search = GridSearchCV(PriceRegressor(penalty="ridge"), {"alpha": [1e-4, 10]}).fit(X, PRICES)
    assert search.best_estimator_.model_.summary.options["alpha"] == 1e-4
