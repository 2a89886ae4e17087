import re

import numpy as np
import polars as pl
import pytest
from pytest import approx

from tests.samples import houses, theta_of
from tests.servers import problem, warnings

HOUSES = houses()


def dropped(model):
    return {column["name"]: column["reason"] for column in model["dropped"]}


def test_train_answers_with_the_model_and_where_it_is(api):
    response = api.upload("/train", HOUSES)
    model = response.json()
    assert response.status_code == 201
    assert api.get(response.headers["location"]).json() == model
    assert (model["target"], model["rows"], model["rows_skipped"]) == ("price", 300, 0)
    assert [each["type"] for each in model["features"]] == ["number"] * 3 + ["category"]
    assert list(model["theta"]["weights"]) == ["size", "rooms", "age", "city=Boise", "city=Côte"]
    assert model["options"]["auto"] is True
    assert model["options"]["alpha"] is None
    assert model["warnings"] == []


def test_unusable_columns_are_dropped_and_named(api):
    table = HOUSES.with_row_index("Id").with_columns(
        country=pl.lit("US"),
        floors=0.1,
        nothing=None,
        stray=pl.when(pl.int_range(300) == 7).then(pl.lit("call back")),
        metres=pl.col("size") * 0.09290304,
        total=pl.col("size") + pl.col("age"),
        town=pl.col("city") + " town",
        remark="Lovely home " + pl.int_range(300).cast(pl.String) + " with a view",
    )
    model = api.train(table)
    assert {name: reason.split(":")[0] for name, reason in dropped(model).items()} == {
        "Id": "a row id",
        "country": "constant",
        "floors": "constant",
        "nothing": "empty",
        "stray": "filled in one row only",
        "metres": "redundant",
        "total": "redundant",
        "town": "redundant",
        "remark": "free text",
    }
    assert theta_of(model) == approx(theta_of(api.train(HOUSES)), rel=1e-9)
    assert api.ask(model, **table.row(0, named=True))["warnings"] == []


def test_a_redundant_column_that_contradicts_the_others_is_named(api):
    table = HOUSES.with_columns(total=pl.col("size") + pl.col("age"), town=pl.col("city") + "ville")
    model, house = api.train(table, auto=False), table.row(0, named=True)
    other_town = next(town for town in table["town"] if town != house["town"])
    rows = [
        house | {"total": round(house["total"])},
        house | {"total": 9},
        house | {"town": other_town},
    ]
    rounded, total, town, alone = map(warnings, api.ask_many(model, [*rows, {"total": 2000}]))
    assert rounded == {}
    assert total["contradicting_features"].startswith("total contradicts size, age,")
    assert town["contradicting_features"].startswith("town contradicts city,")
    assert "contradicting_features" not in alone


def test_rare_levels_are_pooled_and_the_commonest_is_the_reference(api):
    kinds = ["b"] * 150 + ["a"] * 140 + ["x"] * 4 + ["y"] * 4 + [None] * 2
    model = api.train(HOUSES.with_columns(city=pl.Series(kinds)), min_level_rows=5, auto=False)
    assert list(model["theta"]["weights"])[3:] == ["city=a", "city=(other)"]
    rows = [{"size": 2000, "rooms": 3, "age": 5, "city": city} for city in ("x", "y", "")]
    assert len({answer["prediction"] for answer in api.ask_many(model, rows)}) == 1


def test_blanks_get_their_own_effect(api):
    table = "size,price\n1,10\n2,20\n3,30\n,100\n,102\n"
    model = api.train(table)
    assert model["theta"]["weights"]["size"] == approx(10)
    assert model["theta"]["weights"]["size=(blank)"] == approx(101 - 20)


def test_rows_without_a_price_are_skipped_and_counted(api):
    model = api.train("size,price\n1,10\n2,\n3,30\n4,ask\n5,50\n")
    assert (model["rows"], model["rows_skipped"]) == (3, 2)


def test_the_target_is_found_by_name(api):
    assert api.train(HOUSES.rename({"price": "SalePrice"}))["target"] == "SalePrice"
    table = HOUSES.rename({"price": "sale price", "city": "price band"})
    assert api.train(table)["target"] == "sale price"
    assert api.train(HOUSES, target=" AGE ")["target"] == "age"
    two = HOUSES.with_columns(sale_price=pl.col("price") + pl.col("age") ** 2)
    assert api.train(two)["target"] == "price"
    assert api.train(two, exclude="price")["target"] == "sale_price"


def test_lists_are_repeated_or_split_unless_the_whole_is_a_name(api):
    table = HOUSES.rename({"age": "age, years"})
    model = api.train(table, features=["age, years", "size,ROOMS"])
    assert list(model["theta"]["weights"]) == ["size", "rooms", "age, years"]
    assert dropped(model) == {"city": "not in features="}


def test_where_keeps_the_rows_that_meet_every_condition(api):
    model = api.train(HOUSES, where=["size>1000", "city=austin"])
    wanted = HOUSES.filter(pl.col("size") > 1000, city="Austin")
    assert (model["rows"], model["rows_filtered"]) == (len(wanted), 300 - len(wanted))
    assert theta_of(model) == approx(theta_of(api.train(wanted)))


@pytest.mark.parametrize(
    ("table", "options", "code", "says"),
    [
        ("size,price\n", {}, "no_rows", "no rows"),
        ("a,b,c,price\n1,5,2,9\n2,3,7,8\n4,1,1,3\n", {}, "too_few_rows", "penalty=ridge"),
        ("size,price\n1,2\n", {}, "too_few_rows", "more sales"),
        ("size,price\n1,low\n2,high\n3,low\n", {}, "non_numeric_target", "target="),
        ("size,cost\n1,2\n2,3\n", {}, "no_target", "size, cost"),
        ("size,price\n1,2\n1,3\n", {}, "no_features", "size (constant)"),
        ("size,price\n1,1e308\n2,-1e308\n3,1\n", {}, "value_too_large", "price"),
        ("size,price\n1e308,1\n1e308,2\n3,1\n", {}, "value_too_large", "size"),
        ("size,price\n1,0\n2,-1\n3,4\n", {"log_target": True}, "non_positive_target", "2 of 3"),
        (HOUSES, {"target": "prize"}, "unknown_column", "'price'"),
        (HOUSES, {"where": "size>1e9"}, "no_rows", "where="),
        (HOUSES, {"learnig_rate": 1}, "unknown_option", "'learning_rate'"),
        (HOUSES, {"alpha": 0.01}, "conflicting_options", "learning_rate"),
        (HOUSES, {"features": "size", "exclude": "size"}, "conflicting_options", "size"),
        (HOUSES, {"features": "price"}, "conflicting_options", "price"),
        (HOUSES, {"solver": "normal_equation", "learning_rate": 1}, "conflicting_options", "rate"),
        (HOUSES, {"learning_rate": "nan"}, "invalid_option", "learning_rate=nan"),
        (HOUSES, {"folds": 1}, "invalid_option", "at least 2"),
        (HOUSES, {"init": "1,2"}, "invalid_option", "intercept, size"),
        (HOUSES, {"time_column": "city"}, "invalid_option", "dates or numbers"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_refusals_say_what_to_do(api, table, options, code, says):
    refusal = api.refusal(table, **options)
    assert refusal["code"] == code
    assert says in refusal["detail"]


def test_a_form_without_a_file_is_refused(api):
    assert problem(api.post("/train", data={"target": "price"}))["code"] == "no_file"
    headers = {"content-type": "multipart/form-data"}
    assert problem(api.post("/train", content=b"x", headers=headers))["code"] == "invalid_form"


def test_a_diverging_rate_is_told_the_largest_stable_one(api):
    options = {"features": "size", "standardize": False, "max_iterations": 300}
    refusal = api.refusal(HOUSES, learning_rate=0.01, **options)
    rate = float(re.search(r"for this table is (\S+)\. ", refusal["detail"])[1])
    assert api.refusal(HOUSES, learning_rate=rate * 1.002, **options)["code"] == "diverged"
    model = api.train(HOUSES, learning_rate=rate, **options)
    assert np.all(np.diff(api.read(model, "history")["cost"]) <= 0)
    assert model["metrics"]["validation"]["rmse"] is not None


def test_a_run_cut_short_says_so(api):
    model = api.train(HOUSES, max_iterations=1)
    assert model["solver"] == {"name": "gradient_descent", "iterations": 1, "converged": False}
    assert "max_iterations" in warnings(model)["not_converged"]
    assert api.read(model, "coefficients")["coefficients"][1]["std_error"] is None


def test_history_runs_from_the_start_to_the_model(api):
    model = api.train(HOUSES, learning_rate=0.001, max_iterations=50_000, tolerance=0)
    history = api.read(model, "history")
    assert history["iteration"][:3] == [0, 1, 2]
    assert history["iteration"][-1] == 50_000
    assert len(history["cost"]) == len(history["theta"]) < 3000
    assert history["cost"][0] == approx((HOUSES["price"] ** 2).mean() / 2)
    assert history["cost"][-1] == approx(model["metrics"]["train"]["cost"])
    assert history["theta"][-1] == approx(theta_of(model))


def test_a_given_theta_with_no_steps_gives_the_cost_of_that_line(api):
    model = api.train("x,price\n1,1\n2,2\n3,3\n", init="0,0.5", max_iterations=0)
    assert theta_of(model).tolist() == [0, 0.5]
    assert model["metrics"]["train"]["cost"] == approx(3.5 / 6)


def test_a_random_start_is_seeded_and_ends_at_the_optimum(api):
    first, again, other = (api.train(HOUSES, init="random", seed=seed) for seed in (1, 1, 2))
    starts = [api.read(model, "history")["theta"][0] for model in (first, again, other)]
    assert starts[0] == starts[1] != starts[2]
    assert theta_of(first) == approx(theta_of(api.train(HOUSES)), rel=1e-9)


def test_a_constant_target_has_no_r2(api):
    model = api.train(HOUSES.with_columns(price=0.1))
    assert model["metrics"]["train"]["r2"] is None
    assert "constant_target" in warnings(model)
    assert api.ask(model, size=1000)["prediction"] == approx(0.1)


def test_a_column_named_like_a_term_keeps_its_own_weight(api):
    model = api.train(HOUSES.rename({"age": "size^2"}), features=["size", "size^2"], degree=2)
    assert len(model["theta"]["weights"]) == 4


def test_a_loose_tolerance_gives_no_inference(api):
    model = api.train(HOUSES, tolerance=0.3)
    assert model["solver"]["converged"]
    assert api.read(model, "coefficients")["coefficients"][1]["p_value"] is None


@pytest.mark.parametrize("penalty", ["none", "ridge", "elastic_net"])
def test_a_model_s_options_train_it_again(api, penalty):
    model = api.train(HOUSES, penalty=penalty, where="size>1,000,age<=70")
    assert model["rows"] == len(HOUSES.filter(pl.col("size") > 1000, pl.col("age") <= 70))
    options = {name: value for name, value in model["options"].items() if value is not None}
    assert api.train(HOUSES, **options)["theta"] == model["theta"]


@pytest.mark.parametrize(
    "start", [{"init": "random"}, {"solver": "normal_equation", "init": "0,0,0,0"}], ids=str
)
def test_the_start_does_not_cost_a_power_of_large_numbers(api, start):
    years = np.arange(2000, 2021)
    model = api.train({"year": years, "price": 5000 + (years - 2010) ** 3}, degree=3, **start)
    assert model["dropped"] == []
    assert model["theta"]["weights"]["year^3"] == approx(1)


def test_text_taken_for_numbers_is_not_called_empty(api):
    assert dropped(api.train(HOUSES, numeric="city")) == {"city": "no readable value"}


def test_too_few_names_to_learn_their_words_from_are_refused_as_such(api):
    cars = {"name": [f"{'ford' if i % 2 else 'fiat'} m{i}" for i in range(10)], "price": range(10)}
    assert "words in name takes more rows" in api.refusal(cars, auto=True)["detail"]


def test_folds_at_a_fixed_rate_score_as_those_at_the_optimum(api):
    textbook, chosen = api.train(HOUSES, learning_rate=0.1), api.train(HOUSES)
    assert textbook["solver"]["iterations"] > 50
    errors = [model["metrics"]["validation"]["rmse"] for model in (textbook, chosen)]
    assert errors[0] == approx(errors[1], rel=1e-9)
