"""What must hold for every single quote of an automatic model."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from pricefit.errors import InvalidInputError
from pricefit.model.answers import batch, only, quotes
from pricefit.options.pricing import QuoteOptions
from tests.samples import train_here

TYPES = {"Maruti Swift": 0.0, "Maruti Alto": -0.5, "Hyundai Creta": 0.5, "Toyota Fortuner": 1.2}
TYPES |= {"Toyota Etios": -0.1, "Hyundai Verna": 0.2}
STATES = ["poor", "fair", "good", "mint"]
ORDER = "state:" + "<".join(STATES)


def cars(rows, seed):
    """Old cars' prices scatter more. Against sense, mileage and state dip in the middle."""
    random = np.random.default_rng(seed)
    kind, age = random.choice(list(TYPES), rows), random.uniform(0, 15, rows).round(1)
    km = (age * 9000 + random.normal(20_000, 8000, rows)).clip(0).round()
    power, state = random.uniform(50, 200, rows).round(), random.integers(4, size=rows)
    colour = random.choice(["red", "blue", ""], rows)
    worth = 9 + np.array([TYPES[each] for each in kind]) - age / 10 + power / 200
    worth += 0.2 * np.sin(km / 15_000) + np.array([0, 0.2, 0.1, 0.3])[state] - 0.3 * (colour == "")
    worth += (
        0.3
        * np.sin(age)
        * np.where(colour == "red", 1, -1)
        * np.sign(np.char.find(kind, "i") - 5.5)
    )
    return pl.DataFrame(
        {
            "name": [f"{each} {random.choice(['VDI', 'LXI', 'ZX', 'SX', 'GD'])}" for each in kind],
            "age": age,
            "km": km,
            "power": np.where(random.random(rows) < 0.05, np.nan, power),
            "state": np.array(STATES)[state],
            "colour": colour,
            "price": np.exp(worth + random.normal(0, 0.02 + age / 50)).round(),
        },
        nan_to_null=True,
    )


SALES = cars(4000, 0)
CAR = {"name": "Maruti Swift VDI", "age": 5, "km": 65_000, "power": 90}
CAR |= {"state": "good", "colour": "red"}
VALUES = {
    "name": st.sampled_from(sorted(set(SALES["name"]))),
    "age": st.integers(0, 20),
    "km": st.integers(0, 300_000),
    "power": st.integers(20, 300),
    "state": st.sampled_from(STATES),
    "colour": st.sampled_from(["red", "blue", "(blank)"]),
}
SOME_CAR = st.fixed_dictionaries({}, optional=VALUES).filter(bool)


@cache
def model(**options):
    return train_here(
        SALES, **{name: list(x) if type(x) is tuple else x for name, x in options.items()}
    )


def warned(quote):
    return {notice.code: notice.message for notice in quote.warnings}


def test_each_quote_has_its_own_width_which_holds_for_its_kind():
    unseen = cars(4000, 1)
    assert (
        model().quote(CAR | {"age": 14, "km": 146_000}).fsd
        > 2 * model().quote(CAR | {"age": 1, "km": 29_000}).fsd
    )
    by_age = model().evaluate(unseen, by=["age"]).groups
    assert [group.coverage for group in by_age] == approx([0.9] * 5, abs=0.04)
    quote = model().quote(CAR, interval_level=0.68)
    assert quote.fsd == approx((quote.interval.upper - quote.interval.lower) / 2 / quote.prediction)


@pytest.mark.parametrize("name", ["Swift VDI", "Marutti Swift VDI", "maruti  swift vdi"])
def test_a_name_is_matched_where_that_is_clear(name):
    quote = model().quote(CAR | {"name": name})
    assert quote.prediction == approx(model().quote(CAR).prediction)
    assert name.islower() or "'Maruti Swift VDI'" in warned(quote)["level_matched"]


def test_an_unseen_name_is_as_uncertain_as_names_differ():
    quote = model().quote(CAR | {"name": "Bugatti Veyron ZX"})
    assert "Bugatti" in warned(quote)["unseen_level"]
    assert quote.fsd > 3 * model().quote(CAR).fsd


@pytest.mark.parametrize(("power", "end"), [(900, "200, the highest"), (5, "50, the lowest")])
def test_a_capped_value_is_named_and_widens_the_interval(power, end):
    capped, at_end = (model().quote(CAR | {"power": x}) for x in (power, int(end.split(",")[0])))
    assert f"power={power} is priced as {end}" in warned(capped)["outside_range"]
    assert capped.prediction == approx(at_end.prediction, rel=1e-6)
    assert capped.fsd > at_end.fsd


def test_a_combination_far_from_every_sale_is_named_and_widens_the_interval():
    odd, usual = (model().quote(CAR | {"age": 1, "km": km}) for km in (150_000, 29_000))
    assert "age=1 with km=150000" in warned(odd)["unusual_combination"]
    assert odd.fsd > usual.fsd


@given(car=SOME_CAR, number=st.sampled_from(["age", "km", "power"]))
def test_an_unknown_number_has_one_price_on_every_route(car, number):
    car = {name: value for name, value in (car | {"state": "good"}).items() if name != number}
    query = [(name, str(value)) for name, value in (car | {number: ""}).items()]
    prices = [
        model().quote(car | unknown).prediction for unknown in ({}, {number: None}, {number: ""})
    ]
    prices.append(
        only(quotes(model(), model().parser.from_queries([query]), QuoteOptions()))["prediction"]
    )
    prices.append(model().predict(pl.DataFrame([dict(query)]))["prediction"][0])
    assert prices == approx([prices[0]] * 5, rel=1e-6)


@given(cars=st.lists(SOME_CAR, min_size=2, max_size=20))
def test_a_row_has_the_same_price_alone_as_in_a_batch(cars):
    together = batch(model(), cars, QuoteOptions())["predictions"]
    alone = [model().quote(car).prediction for car in cars]
    assert [each["prediction"] for each in together] == approx(alone, rel=1e-6)


def test_a_blank_category_is_a_level_and_null_is_unknown():
    left_out = model().quote({name: value for name, value in CAR.items() if name != "colour"})
    null, empty, blank = (model().quote(CAR | {"colour": x}) for x in (None, "", "(blank)"))
    assert null == left_out
    assert empty == blank
    assert "blank_level" in warned(blank)
    blue = model().quote(CAR | {"colour": "blue"})
    assert blank.prediction == approx(blue.prediction * np.exp(-0.3), rel=0.15)
    in_file = model().predict(pl.DataFrame([CAR | {"colour": ""}, CAR]))
    assert in_file["prediction"][0] == approx(blank.prediction)
    assert "blank" in in_file["note"][0]


@pytest.mark.parametrize("options", [{}, {"auto": False}, {"keep_sales": False}], ids=str)
@given(car=SOME_CAR)
def test_constraints_hold_for_the_final_price(options, car):
    bound = model(
        increasing=("power",),
        decreasing=("km",),
        order=(ORDER,),
        allow_negative=options.get("auto") is False or None,
        **options,
    )
    assert options or "comparables" in bound.summary.auto.chosen
    for name, values in [
        ("power", range(20, 260, 12)),
        ("km", range(250_000, -1, -12_500)),
        ("state", STATES),
    ]:
        rows = pl.DataFrame([car | {name: value} for value in values])
        prices = bound.predict(rows)["prediction"].to_numpy()
        assert (np.diff(prices) >= -1e-6 * np.abs(prices[1:])).all(), name


def test_without_them_the_same_table_breaks_them():
    fair, good = (model().quote(CAR | {"state": state}).prediction for state in ("fair", "good"))
    assert good < fair


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"increasing": ["state"]}, "order="),
        ({"order": ["state:poor<fiar<good"]}, "fiar"),
        ({"order": ["state:poor"]}, "different levels"),
        ({"increasing": ["km"], "decreasing": ["km"]}, "more than one"),
        ({"increasing": ["km"], "exclude": ["km"]}, "not a feature"),
    ],
    ids=str,
)
def test_a_constraint_that_cannot_hold_is_refused(options, says):
    with pytest.raises(InvalidInputError, match=says):
        train_here(SALES.head(100), **options)


@given(car=SOME_CAR)
def test_contributions_add_up_to_the_price(car):
    quote = model().quote(car, explain=True)
    parts = quote.explanation
    assert parts.baseline + sum(parts.contributions.values()) == approx(quote.prediction)
    assert {name for name in parts.contributions if name[0] != "("} == car.keys()


def test_explanations_and_effects_tell_one_story():
    baseline = model().quote(CAR, explain=True).explanation.baseline
    assert baseline == approx(np.exp(np.log(SALES["price"]).mean()), rel=0.01)
    effect = next(each for each in model().effects if each.feature == "name")
    assert set(effect.values) >= set(SALES["name"])
    for name, change in zip(effect.values, effect.effect, strict=True):
        quote = model().quote(CAR | {"name": name}, explain=True)
        # The same step of the log price, spread over this quote's rise above the baseline.
        scale = (quote.prediction - baseline) / np.log(quote.prediction / baseline)
        assert quote.explanation.contributions["name"] / scale == approx(
            np.log1p(change / baseline)
        )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"auto": False},
        {"log_target": True},
        {"auto": True, "loss": "huber"},
        {"penalty": "ridge"},
        {"features": ["age"]},
        {"order": [ORDER], "decreasing": ["km"], "where": ["age<12"], "label": "name"},
    ],
    ids=str,
)
@pytest.mark.parametrize("rows", [100, 500])
def test_a_model_s_options_reproduce_it(api, options, rows):
    first = api.train(SALES.head(rows), **options)
    posted = {name: value for name, value in first["options"].items() if value is not None}
    second = api.train(SALES.head(rows), **posted)
    assert second["theta"]["weights"] == approx(first["theta"]["weights"], rel=1e-6)
    assert second["options"] == first["options"]
    assert api.ask(second, age=5)["prediction"] == approx(api.ask(first, age=5)["prediction"])


@pytest.mark.parametrize(
    ("rows", "options", "searches"),
    [
        (200, {}, True),
        (199, {}, False),
        (199, {"auto": True}, True),
        (300, {"features": ["age"]}, False),
        (300, {"degree": 1}, False),
        (300, {"folds": 3}, True),
    ],
    ids=str,
)
def test_when_the_search_runs(rows, options, searches):
    assert bool(train_here(SALES.head(rows), **options).summary.auto) == searches


def test_a_log_price_that_underflows_is_refused_and_not_served_as_zero():
    table = pl.DataFrame({"age": [1, 2, 3, 4], "price": [90, 80, 72, 63]})
    with pytest.raises(InvalidInputError, match="too large"):
        train_here(table, log_target=True).quote(age=1e6)
