"""Penalties, standard errors and intervals beside scikit-learn and statsmodels."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from pytest import approx
from sklearn.linear_model import ElasticNet, Ridge

from tests.samples import design_of, houses, theta_of
from tests.servers import warnings

HOUSES = houses()
PRICES = HOUSES["price"].to_numpy()


def noisy_table(rows, columns, seed=0):
    """Correlated columns on many scales, of which the first five matter."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns)) + 0.8 * random.normal(size=(rows, 1))
    price = 50 + x[:, :5] @ [5, -4, 3, 2, 1] + random.normal(size=rows)
    x = (x + 2) * 10 ** random.uniform(-1, 1, columns)
    return pl.DataFrame({f"x{at}": x[:, at] for at in range(columns)} | {"price": price})


def reference_fit(x, y, alpha, l1_ratio, intercept=True):
    if not l1_ratio:
        return Ridge(alpha * len(y), fit_intercept=intercept, solver="svd").fit(x, y)
    tight = {"tol": 1e-14, "max_iter": 10**6, "fit_intercept": intercept}
    return ElasticNet(alpha, l1_ratio=l1_ratio, **tight).fit(x, y)


PENALTIES = [("ridge", 0), ("lasso", 1), ("elastic_net", 0.5)]


@pytest.mark.parametrize(("penalty", "l1_ratio"), PENALTIES)
@pytest.mark.parametrize("alpha", [0.003, 0.3])
@pytest.mark.parametrize(
    "options", [{}, {"standardize": False}, {"fit_intercept": False}, {"degree": 2}], ids=str
)
def test_penalties_match_scikit_learn(api, penalty, l1_ratio, alpha, options):
    table = noisy_table(200, 12)
    model = api.train(table, penalty=penalty, alpha=alpha, **options)
    x, y = design_of(table, model), table["price"].to_numpy()
    scale = x.std(axis=0) if options.get("standardize", True) else 1
    theirs = reference_fit(x / scale, y, alpha, l1_ratio, options.get("fit_intercept", True))
    ours = theta_of(model)[1:] * scale
    assert model["solver"]["converged"]
    assert_allclose(ours, theirs.coef_, rtol=0, atol=1e-6)
    assert (ours == 0).tolist() == (theirs.coef_ == 0).tolist()
    assert theta_of(model)[0] == approx(theirs.intercept_, abs=1e-5)


@pytest.mark.parametrize(("penalty", "l1_ratio"), PENALTIES)
def test_with_more_terms_than_rows_cost_and_predictions_match(api, penalty, l1_ratio):
    table = noisy_table(40, 90)
    model = api.train(table, penalty=penalty, alpha=0.05)
    x, y = design_of(table, model), table["price"].to_numpy()
    theirs = reference_fit(x / x.std(axis=0), y, 0.05, l1_ratio)
    fitted, w = theirs.predict(x / x.std(axis=0)), theirs.coef_
    shrinkage = 0.05 * (l1_ratio * np.abs(w).sum() + (1 - l1_ratio) * w @ w / 2)
    assert model["metrics"]["train"]["cost"] == approx(np.mean((fitted - y) ** 2) / 2 + shrinkage)
    assert_allclose(api.price_file(model, table)["prediction"], fitted, atol=1e-6)


@pytest.mark.parametrize("penalty", ["ridge", "lasso", "elastic_net"])
@pytest.mark.parametrize(("rows", "columns"), [(200, 30), (60, 90)])
def test_alpha_is_the_best_on_the_curve_that_is_kept(api, penalty, rows, columns):
    model = api.train(noisy_table(rows, columns), penalty=penalty)
    path = api.read(model, "history")["penalty_path"]
    assert len(path["alpha"]) == 100
    assert model["options"]["alpha"] == path["alpha"][np.argmin(path["mse"])]
    assert path["mse"][0] > 1.5 * min(path["mse"])
    assert api.read(model, "coefficients")["coefficients"][1]["p_value"] is None
    interval = api.ask(model, x0=1)["interval"]
    assert interval["lower"] < interval["upper"]


def test_an_elastic_net_on_large_prices_can_still_be_light(api):
    model = api.train(HOUSES, penalty="elastic_net")
    assert model["theta"]["weights"]["size"] == approx(120, rel=0.05)


@pytest.mark.parametrize("options", [{}, {"fit_intercept": False}, {"degree": 2}], ids=str)
def test_inference_and_intervals_match_statsmodels(api, options):
    model = api.train(HOUSES, **options)
    x = design_of(HOUSES, model)
    x = sm.add_constant(x) if options.get("fit_intercept", True) else x
    theirs = sm.OLS(PRICES, x, hasconst=options.get("fit_intercept", True)).fit(method="qr")
    table = pl.DataFrame(api.read(model, "coefficients")["coefficients"])
    lower, upper = theirs.conf_int().T
    expected = {"estimate": theirs.params, "std_error": theirs.bse, "t": theirs.tvalues}
    expected |= {"p_value": theirs.pvalues, "lower": lower, "upper": upper}
    for name, values in expected.items():
        assert_allclose(table[name], values, rtol=1e-8, err_msg=name)
    assert table["importance"].sum() == approx(1)

    train = model["metrics"]["train"]
    ours = [train["r2"], train["adjusted_r2"], train["f_statistic"], train["f_p_value"]]
    assert_allclose(
        ours, [theirs.rsquared, theirs.rsquared_adj, theirs.fvalue, theirs.f_pvalue], 1e-8
    )
    priced = api.price_file(model, HOUSES, interval_level=0.8)
    interval = theirs.get_prediction(x).conf_int(obs=True, alpha=0.2)
    assert_allclose(priced.select("lower", "upper"), interval, rtol=1e-8)


@pytest.mark.parametrize("known", [["size"], ["rooms", "city"], ["age", "size"]])
@pytest.mark.parametrize("options", [{"auto": False}, {"degree": 2}], ids=str)
def test_asking_with_some_features_equals_the_fit_on_those_alone(api, known, options):
    rows = HOUSES.select(known).head(5).to_dicts()
    full = api.ask_many(api.train(HOUSES, **options), rows)
    reduced = api.ask_many(api.train(HOUSES, features=known, **options), rows)
    for ours, theirs in zip(full, reduced, strict=True):
        assert ours["prediction"] == approx(theirs["prediction"], rel=1e-9)
        assert ours["interval"] == approx(theirs["interval"], rel=1e-9)


def test_a_log_model_gives_the_median_with_the_mean_beside_it(api):
    model = api.train(HOUSES, log_target=True)
    x = sm.add_constant(design_of(HOUSES, model))
    theirs = sm.OLS(np.log(PRICES), x).fit()
    medians = np.exp(theirs.fittedvalues)
    assert_allclose(theta_of(model), theirs.params, rtol=1e-9)
    assert model["metrics"]["train"]["mae"] == approx(np.abs(medians - PRICES).mean())
    answer = api.ask(model, **HOUSES.row(0, named=True))
    assert answer["prediction"] == approx(medians[0])
    assert answer["mean"] == approx(medians[0] * np.exp(theirs.resid).mean())


def test_near_collinear_features_are_named(api):
    table = HOUSES.with_columns(metres=(pl.col("size") * 0.0929).round())
    assert "size, metres" in warnings(api.train(table))["collinear_features"]


@pytest.mark.parametrize(
    ("file", "target", "three"),
    [
        ("kc_house_data", "price", ["sqft_living", "grade", "yr_built"]),
        ("ames_kaggle_train", "SalePrice", ["GrLivArea", "OverallQual", "YearBuilt"]),
    ],
)
def test_intervals_cover_held_out_prices(api, data, file, target, three):
    table = pl.read_csv(data / f"prices/{file}.csv", infer_schema=False)
    fifth = np.arange(len(table)) % 5
    covered = {"all": [], "three": []}
    for held in range(5):
        model = api.train(table.filter(fifth != held), target=target, log_target=True)
        unseen = table.filter(fifth == held)
        prices = unseen[target].cast(pl.Float64)
        for name, asked in [("all", unseen.drop(target)), ("three", unseen.select(three))]:
            priced = api.price_file(model, asked)
            covered[name] += list((priced["lower"] <= prices) & (prices <= priced["upper"]))
    print({name: np.mean(hits) for name, hits in covered.items()})
    assert 0.87 <= np.mean(covered["all"]) <= 0.94
    assert 0.87 <= np.mean(covered["three"]) <= 0.94


@pytest.mark.parametrize("options", [{}, {"log_target": True}], ids=str)
def test_a_redundant_column_stands_in_for_those_that_determine_it(api, options):
    table = HOUSES.select(
        upstairs=pl.col("size") // 3 + pl.col("age"), downstairs=pl.col("size") // 2, price="price"
    )
    table = table.with_columns(area=pl.col("upstairs") + pl.col("downstairs"))
    model = api.train(table, **options)
    assert [column["name"] for column in model["dropped"]] == ["area"]
    alone = api.ask(api.train(table, features="area", **options), area=2000)
    assert api.ask(model, area=2000)["prediction"] == approx(alone["prediction"], rel=1e-9)
    parts = api.ask(model, upstairs=900, downstairs=1100)
    assert parts["warnings"] == []
    assert api.ask(model, upstairs=900, area=2000)["prediction"] == approx(
        parts["prediction"], rel=1e-9
    )
