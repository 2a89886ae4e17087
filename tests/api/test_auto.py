import numpy as np
import polars as pl
import pytest
from pytest import approx

from tests.samples import houses
from tests.servers import problem, warnings

MAKES = {"Alfa": 0.3, "Borg": 0.0, "Cord": -0.3, "Dart": 0.6}


def market(rows, seed):
    """Sales whose log price has a curve, a peak on the map, a season, an interaction and names."""
    random = np.random.default_rng(seed)
    size, age = random.lognormal(7.4, 0.4, rows).round(), random.uniform(0, 80, rows).round()
    lat, lon = random.uniform(47, 48, rows).round(4), random.uniform(-123, -122, rows).round(4)
    kind, day = random.choice(["flat", "house"], rows), random.integers(18_000, 19_200, rows)
    make = random.choice(list(MAKES), rows)
    worth = 6 + 0.8 * np.log(size) + 0.4 * np.abs(age - 40) / 40 + [MAKES[each] for each in make]
    worth += 0.8 * np.exp(-((lat - 47.6) ** 2 + (lon + 122.3) ** 2) / 0.02)
    worth += 0.1 * np.sin(day * 2 * np.pi / 365.25) + (kind == "flat") * (age - 40) / 150
    return pl.DataFrame(
        {
            "size": size,
            "age": age,
            "Latitude": lat,
            "lon": lon,
            "kind": kind,
            "sold": pl.Series(day).cast(pl.Date).cast(pl.String),
            "name": [f"{each} Homes plot-{random.integers(10**6)}" for each in make],
            "price": np.exp(worth + random.normal(0, 0.05, rows)).round(),
        }
    )


SALES, UNSEEN = market(3000, 0), market(1500, 1)
ASKED = UNSEEN.drop("price").row(0, named=True)
FACTORS = {"size", "age", "location", "kind", "sold", "name"}


@pytest.fixture(scope="module")
def model(api):
    return api.train(SALES, auto=True)


def test_it_finds_the_parts_that_are_there_and_says_so(model):
    report = model["auto"]
    parts = {"log_target", "curves", "location", "season", "words", "interactions"}
    assert parts <= set(report["chosen"])
    assert model["solver"]["converged"]
    assert model["solver"]["iterations"] > 1
    assert report["validation"]["mdape"] == model["metrics"]["validation"]["mdape"] < 0.045
    assert report["plain_line"]["mdape"] > 0.2


def test_the_reported_error_and_the_intervals_hold_on_new_rows(api, model):
    scored = api.upload(f"/models/{model['id']}/evaluate", UNSEEN).json()
    assert scored["mdape"] == approx(model["metrics"]["validation"]["mdape"], rel=0.1)
    assert 0.87 <= scored["coverage"] <= 0.93
    few = api.upload(f"/models/{model['id']}/evaluate", UNSEEN["size", "kind", "price"]).json()
    assert 0.87 <= few["coverage"] <= 0.94


def test_one_prediction_equals_a_batch_and_is_explained_by_feature(api, model):
    alone = api.ask(model, **ASKED, explain=True)
    batched = api.ask_many(model, [{"size": 900}, ASKED], explain=True)[1]
    assert "'cord homes …'" in warnings(alone).pop("level_matched")
    assert alone["prediction"] == approx(batched["prediction"], rel=1e-12)
    parts = alone["explanation"]
    assert parts["contributions"].keys() - {"(comparables)"} == FACTORS | {"(interactions)"}
    assert parts["baseline"] + sum(parts["contributions"].values()) == approx(alone["prediction"])


def test_curves_are_flat_outside_the_training_range(api, model):
    large, absurd = (api.ask(model, **ASKED | {"size": size}) for size in (20_000, 1e12))
    assert absurd["prediction"] == approx(large["prediction"])
    assert "outside_range" in warnings(absurd)
    assert api.ask(model, **ASKED | {"size": -5})["prediction"] > 0


def test_a_name_with_nothing_familiar_is_left_out(api, model):
    assert "unseen_level" in warnings(api.ask(model, **ASKED | {"name": "Zeppelin"}))


def test_effects_trace_the_true_curve(api, model):
    effects = {each["feature"]: each for each in api.read(model, "effects")["effects"]}
    assert effects.keys() == FACTORS
    young, middle, old = np.interp([5, 40, 75], effects["age"]["values"], effects["age"]["effect"])
    assert middle < 0 < young < old
    assert set(effects["kind"]["values"]) == {"flat", "house"}


def test_effects_of_a_plain_line_are_its_weights(api):
    model = api.train(houses())
    size, *_ = effects = api.read(model, "effects")["effects"]
    slope = np.polyfit(size["values"], size["effect"], 1)[0]
    assert (size["feature"], slope) == ("size", approx(model["theta"]["weights"]["size"]))
    city = next(each for each in effects if each["feature"] == "city")
    levels = dict(zip(city["values"], city["effect"], strict=True))
    assert levels["Boise"] - levels["Austin"] == approx(model["theta"]["weights"]["city=Boise"])


def test_export_and_import(api, model):
    document = api.read(model, "export")
    copy = api.post("/models/import", json=document).json()
    assert api.ask_many(copy, [ASKED, {"age": 3}]) == api.ask_many(model, [ASKED, {"age": 3}])
    grid = document["line"]["terms"][-1]["grids"][0]
    for damage in ({"cells": [10**9]}, {"times": "none"}, {"axes": [{"feature": "size"}]}):
        document["line"]["terms"][-1]["grids"][0] = grid | damage
        assert problem(api.post("/models/import", json=document))["code"] == "invalid_document"


@pytest.mark.parametrize("rows", [12, 60, 400, 3000])
@pytest.mark.parametrize("seed", range(3))
def test_a_truly_linear_table_gets_the_plain_line(api, rows, seed):
    model = api.train(houses(rows, seed), auto=True)
    assert set(model["auto"]["chosen"]) <= {"huber"}
    assert len(model["theta"]["weights"]) <= 5


def test_a_mistyped_price_does_not_bend_the_fit(api):
    table = houses().with_columns(
        price=pl.col("price") * pl.when(pl.int_range(300) == 9).then(1000).otherwise(1)
    )
    model = api.train(table, auto=True)
    assert "huber" in model["auto"]["chosen"]
    asked = {"size": 2000, "rooms": 3, "age": 10, "city": "Austin"}
    assert api.ask(model, **asked)["prediction"] == approx(396_000, rel=0.02)


def test_a_few_zero_prices_do_not_rule_out_the_log(api):
    table = SALES.head(800).with_columns(price=pl.col("price") * (pl.int_range(800) % 100 > 0))
    model = api.train(table, auto=True)
    assert "log_target" in model["auto"]["chosen"]
    assert model["metrics"]["validation"]["mdape"] < 0.08


@pytest.mark.parametrize(
    "options",
    [
        {"log_target": False, "loss": "squared"},
        {"penalty": "lasso", "alpha": 0.001},
        {"penalty": "none"},
        {"degree": 2},
        {"folds": 0},
        {"time_column": "sold"},
        {"solver": "normal_equation"},
        {"fit_intercept": False},
        {"min_level_rows": 50},
    ],
    ids=str,
)
def test_options_that_are_set_stay_as_set(api, options):
    model = api.train(SALES.head(500), auto=True, **options)
    assert {name: model["options"][name] for name in options} == options
    assert api.ask(model, **ASKED)["prediction"] > 0
    if "degree" in options:
        assert "size^2" in model["theta"]["weights"]
        assert "curves" not in model["auto"]["chosen"]


def test_more_columns_than_rows(api):
    random = np.random.default_rng(0)
    table = {f"x{at}": random.normal(size=30) for at in range(50)}
    model = api.train(table | {"price": 100 + 10 * table["x0"]}, auto=True)
    assert "shrinkage" in model["auto"]["chosen"]


def test_only_categories(api):
    assert api.train(SALES["kind", "name", "price"], auto=True)["metrics"]["validation"]["r2"] > 0.2


def test_an_amount_inside_text_counts_even_if_it_is_new(api):
    power = np.random.default_rng(0).integers(40, 300, 1000) * 2
    model = api.train(
        {"engine": [f"V6 {each}hp" for each in power], "price": 100.0 * power}, auto=True
    )
    assert api.ask(model, engine="V6 451hp")["prediction"] == approx(45_100, rel=0.1)


def test_only_a_name(api):
    assert "words" in api.train(SALES["name", "price"], auto=True)["auto"]["chosen"]
