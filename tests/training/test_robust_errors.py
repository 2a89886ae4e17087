import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from pytest import approx

from tests.samples import design_of, houses

TABLE = houses(150).with_columns(w=np.random.default_rng(0).uniform(1, 40, 150).round(2))


def assert_matches(api, model, theirs, rtol):
    rows = api.read(model, "coefficients")["coefficients"]
    lower, upper = theirs.conf_int().T
    expected = {"estimate": theirs.params, "std_error": theirs.bse, "lower": lower, "upper": upper}
    for key, values in expected.items():
        assert_allclose([row[key] for row in rows], values, rtol=rtol)
    assert_allclose([row["p_value"] for row in rows], theirs.pvalues, rtol=0, atol=rtol)


@pytest.mark.parametrize(
    "options",
    [{}, {"weight": "w"}, {"log_target": True}, {"degree": 2}, {"fit_intercept": False}],
    ids=str,
)
def test_hc3_matches_statsmodels(api, options):
    model = api.train(TABLE, features="size,rooms,age,city", std_errors="robust", **options)
    x, y = design_of(TABLE, model), TABLE["price"].to_numpy()
    x = x if "fit_intercept" in options else sm.add_constant(x)
    weights = TABLE["w"].to_numpy() if "weight" in options else 1
    theirs = sm.WLS(np.log(y) if "log_target" in options else y, x, weights)
    assert_matches(api, model, theirs.fit(cov_type="HC3"), 1e-8)


def test_king_county_to_february_2015(api, data):
    table = pl.read_csv(
        data / "prices/kc_house_data.csv",
        schema_overrides={"zipcode": pl.String},
        infer_schema_length=None,
    )
    table = table.filter(pl.col("date") < "20150301").with_columns(w=1 / pl.col("sqft_living15"))
    features = "sqft_living,bedrooms,bathrooms,grade,yr_built,waterfront,zipcode"
    model = api.train(table, features=features, weight="w", std_errors="robust")
    x = sm.add_constant(design_of(table, model))
    theirs = sm.WLS(table["price"].to_numpy(), x, table["w"].to_numpy()).fit(cov_type="HC3")
    assert_matches(api, model, theirs, 1e-7)


def test_a_weight_that_one_row_decides_has_no_robust_error(api):
    table = TABLE.drop("w")
    table[0, "city"] = "Lone"
    errors = [
        {row["term"]: row["std_error"] for row in api.read(model, "coefficients")["coefficients"]}
        for model in (api.train(each, std_errors="robust") for each in (table, table[1:]))
    ]
    assert errors[0].pop("city=Lone") is None
    assert errors[0] == approx(errors[1])


def test_only_least_squares_has_them(api):
    assert api.refusal(TABLE, std_errors="robust", loss="huber")["code"] == "conflicting_options"


def test_standardised_weights_are_those_of_a_fit_to_standardised_columns(api):
    model = api.train(TABLE, exclude="w", log_target=True)
    x, y = design_of(TABLE, model), np.log(TABLE["price"].to_numpy())
    theirs = sm.OLS((y - y.mean()) / y.std(), (x - x.mean(axis=0)) / x.std(axis=0)).fit()
    intercept, *rows = api.read(model, "coefficients")["coefficients"]
    assert intercept["standardized"] is None
    assert_allclose([row["standardized"] for row in rows], theirs.params, rtol=1e-9)
