"""Published and independently computed answers, through HTTP."""

import json

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from pytest import approx

from tests.samples import design_of, theta_of
from tests.servers import warnings

TEXTBOOK = {"standardize": False, "learning_rate": 0.01, "tolerance": 0}
NIST = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
NIST += [f"Wampler{number}" for number in range(1, 6)]


@pytest.fixture
def portland(data):
    return data / "portland/portland.csv"


@pytest.mark.parametrize("solver", ["gradient_descent", "normal_equation"])
def test_portland_on_size(api, portland, solver):
    model = api.train(portland, features="size", solver=solver)
    assert theta_of(model) == approx([71270.49244873, 134.52528772], abs=1e-8)
    assert model["metrics"]["train"]["r2"] == approx(0.7310037840, abs=1e-10)
    assert api.ask(model, size=3000)["prediction"] == approx(474846.3556, abs=1e-4)


def test_portland_on_size_and_bedrooms(api, portland):
    model = api.train(portland)
    assert theta_of(model) == approx([89597.9095428, 139.2106740, -8738.0191123], abs=1e-7)
    assert api.ask(model, size=1650, bedrooms=3)["prediction"] == approx(293081.464335, abs=1e-6)
    answer = api.ask(model, size=3000)
    assert answer["prediction"] == approx(474846.3556, abs=1e-4)
    assert "bedrooms" in warnings(answer)["features_left_out"]


def test_portland_after_a_thousand_textbook_steps(api, portland):
    table = pl.read_csv(portland).select(pl.col("size", "price") / 1000)
    model = api.train(table, max_iterations=1000, **TEXTBOOK)
    assert theta_of(model) == approx([68.12351316, 135.92174322], abs=1e-8)
    assert model["solver"] == {"name": "gradient_descent", "iterations": 1000, "converged": False}
    assert api.ask(model, size=3)["prediction"] == approx(475.8887428, abs=1e-7)


def test_ex1data1(api, data):
    table, columns = data / "portland/ex1data1.txt", "population,price"
    model = api.train(table, columns=columns, max_iterations=1500, **TEXTBOOK)
    assert theta_of(model) == approx([-3.63029144, 1.16636235], abs=1e-8)
    assert len(api.read(model, "history")["cost"]) == 1501
    assert theta_of(api.train(table, columns=columns)) == approx(
        [-3.89578088, 1.19303364], abs=1e-8
    )


@pytest.mark.parametrize("options", [{}, {"learning_rate": 0.1}])
def test_three_points(api, options):
    model = api.train("x,price\n1,1\n2,2\n3,3\n", standardize=False, **options)
    assert theta_of(model) == approx([0, 1], abs=1e-8)
    assert model["metrics"]["train"]["cost"] == approx(0, abs=1e-15)
    assert api.read(model, "history")["cost"][0] == approx(14 / 6)


def test_king_county_with_row_names(api, data):
    features = "SqFtTotLiving,SqFtLot,Bathrooms,Bedrooms,BldgGrade"
    table = data / "messy/kc_house_sales_rownames.tsv"
    model = api.train(table, target="AdjSalePrice", features=features, auto=False)
    assert model["theta"]["intercept"] == approx(-521871.368)
    expected = [228.830604, -0.0604668207, -19442.8404, -47769.9552, 106106.963]
    assert model["theta"]["weights"] == approx(
        dict(zip(features.split(","), expected, strict=True))
    )


@pytest.mark.filterwarnings("ignore:The design matrix is rank")
@pytest.mark.parametrize(
    ("file", "target"),
    [
        ("ames_kaggle_train", "SalePrice"),
        ("kc_house_data", "price"),
        ("california_housing", "median_house_value"),
    ],
)
def test_real_tables_need_only_a_target_and_match_statsmodels(api, data, file, target):
    path = data / f"prices/{file}.csv"
    model = api.train(path, target=target, auto=False)
    assert model["solver"]["converged"]
    assert model["metrics"]["validation"]["r2"] > 0.6
    assert np.abs(theta_of(model)).max() < 1e9

    table = pl.read_csv(path, null_values="NA", infer_schema_length=None)
    left_out = {target, "id", "Id", "zipcode"}
    numbers = [
        column.name
        for column in table
        if column.dtype.is_numeric() and not column.has_nulls() and column.name not in left_out
    ]
    model = api.train(path, target=target, features=numbers, auto=False)
    ours = sm.add_constant(design_of(table, model)) @ theta_of(model)
    prices = table[target].to_numpy()
    theirs = sm.OLS(prices, sm.add_constant(table[numbers].to_numpy())).fit().fittedvalues
    assert_allclose(ours, theirs, rtol=0, atol=1e-8 * prices.mean())


@pytest.mark.parametrize("name", NIST)
@pytest.mark.parametrize("order", ["as given", "shuffled"])
def test_nist_certified_values(api, data, name, order):
    certified = json.loads((data / "nist/certified.json").read_text())[name]
    table = pl.read_csv(data / "nist" / certified["csv"], infer_schema=False)
    if order == "shuffled":
        table = table.sample(fraction=1, shuffle=True, seed=1)
    model = api.train(
        table, target="y", degree=certified["degree"], fit_intercept=certified["intercept"]
    )
    rows = api.read(model, "coefficients")["coefficients"]
    digits = 7 if name == "Wampler5" else 8
    assert_allclose([row["estimate"] for row in rows], certified["coefficients"], 10.0**-digits)
    if any(certified["standard_errors"]):
        assert_allclose([row["std_error"] for row in rows], certified["standard_errors"], 1e-7)
    assert model["metrics"]["train"]["r2"] == approx(certified["r2"], abs=1e-10)
