import json
import signal
from contextlib import closing
from http.client import HTTPConnection

import numpy as np
import polars as pl
import pytest
from pytest import approx

from tests.samples import design_of, houses, theta_of
from tests.servers import problem, warnings

HOUSES = houses()
HOUSE = {"size": 2000, "rooms": 3, "age": 10, "city": "Boise"}


@pytest.fixture(scope="module")
def model(api):
    return api.train(HOUSES)


@pytest.fixture(scope="module")
def dated(api):
    days = np.random.default_rng(0).integers(19_000, 19_700, 300)
    days[0] = 19_722  # 2023-12-31
    sold = pl.Series(days).cast(pl.Date)
    return api.train(HOUSES.with_columns(sold=sold, price=pl.col("price") + 100 * (days - 19_000)))


def refusal(api, model, query):
    return problem(api.get(f"/models/{model['id']}/predict?{query}"))


def test_every_route_gives_the_line_s_value(api, model):
    expected = theta_of(model) @ [1, *design_of(pl.DataFrame([HOUSE]), model)[0]]
    first, from_memory = api.ask(model, **HOUSE), api.ask(model, **HOUSE)
    assert (
        first == from_memory == api.get("/predict", params=HOUSE | {"model_id": model["id"]}).json()
    )
    assert first["prediction"] == approx(expected)
    assert (first["model_id"], first["target"], first["warnings"]) == (model["id"], "price", [])
    assert first["interval"]["level"] == 0.9
    assert api.ask_many(model, [HOUSE])[0]["prediction"] == approx(expected)
    assert api.price_file(model, pl.DataFrame([HOUSE]))["prediction"][0] == approx(expected)


def test_names_and_levels_match_whatever_their_case(api, model):
    typed = {" SIZE": "2,000", "Rooms": "3", "age": " 10 ", "city": " BOISE", "price": "ignored"}
    assert api.ask(model, **typed) == api.ask(model, **HOUSE)


@pytest.mark.parametrize(
    ("query", "code", "says"),
    [
        ("sise=2000", "unknown_column", "'size'"),
        ("size=nan", "unreadable_value", "size"),
        ("size=1e999", "unreadable_value", "size"),
        ("size=big", "unreadable_value", "big"),
        ("size=200+m2", "unreadable_value", "m2"),
        ("size=1e308", "out_of_range", "too large"),
        ("size=1&SIZE=2", "repeated_feature", "size"),
        ("", "no_known_feature", "size, rooms, age, city"),
        ("size=&city=Paris", "no_known_feature", "Paris"),
        ("size=1&interval_level=1", "invalid_request", "interval_level"),
        ("size=1&model_id=other", "invalid_request", "model_id"),
    ],
)
def test_bad_queries_are_refused_with_the_cause(api, model, query, code, says):
    refused = refusal(api, model, query)
    assert refused["code"] == code
    assert says in refused["detail"]


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        ('[{"size": 1}, {"size": NaN}]', '"size": NaN'),
        ("[3]", "object"),
        pytest.param("[" * 5000 + "]" * 5000, "JSON", id="nested"),
        ('[{"size": 1e999}]', "size"),
        ('[{"sise": 1}]', "'size'"),
        ("[{}]", "No feature"),
        ('[{"city": "Oslo"}]', "Oslo"),
        ("[", "JSON"),
    ],
)
def test_bad_batches_are_refused_with_the_cause(api, model, rows, says):
    body = f'{{"model_id": "{model["id"]}", "rows": {rows}}}'
    assert says in problem(api.post("/predict", content=body))["detail"]


@pytest.mark.parametrize(
    ("bad", "says"),
    [
        ({"size": "nan"}, "size=nan"),
        ({"size": True}, "not a number"),
        ({"size": [1]}, "one number or text"),
        ({"city": {"a": 1}}, "one number or text"),
    ],
)
def test_a_bad_value_costs_only_its_own_row_a_price(api, model, bad, says):
    first, refused, last = api.ask_many(model, [HOUSE, HOUSE | bad, HOUSE])
    assert first == last
    assert first["prediction"] == approx(api.ask(model, **HOUSE)["prediction"])
    assert refused["prediction"] is None
    assert says in warnings(refused)["unreadable_value"]


def test_extra_fields_in_a_batch_are_ignored_and_named_once(api, model):
    rows = [HOUSE | {"listing_url": "a"}, HOUSE | {"listing_url": "b"}]
    answer = api.post("/predict", json={"model_id": model["id"], "rows": rows}).json()
    assert [each["warnings"] for each in answer["predictions"]] == [[], []]
    assert "listing_url" in warnings(answer)["fields_ignored"]
    assert "listing_url" in refusal(api, model, "size=900&listing_url=a")["detail"]


def test_a_long_query_reads_each_value_as_a_short_one_does(api):
    table = HOUSES.with_columns((pl.int_range(300) % (7 + at)).alias(f"x{at}") for at in range(9))
    model, asked = api.train(table, auto=False), {f"x{at}": "2" for at in range(9)}
    (expected,) = api.ask_many(model, [asked | {"size": 1500, "city": "Boise"}])
    for size in ("1500", "1,500", " 1.5e3"):
        answer = api.ask(model, **asked, Size=size, city="Boise")
        assert answer["prediction"] == approx(expected["prediction"])
    start = "&".join(f"{name}=2" for name in asked)
    for bad in ("size=nan", "size=1_0", "size=1e999", "X0=3", "sise=1"):
        assert refusal(api, model, f"{start}&{bad}")["status"] == 422


def test_an_empty_batch_has_no_predictions(api, model):
    assert api.ask_many(model, []) == []


def test_empty_null_and_unseen_count_as_left_out(api, model):
    known = {"size": 2000, "rooms": 3}
    expected = api.ask(model, **known)
    unseen = api.ask(model, **known, age="", city="Paris")
    assert unseen["interval"] == expected["interval"]
    assert "Paris" in warnings(unseen)["unseen_level"]
    assert "age, city" in warnings(unseen)["features_left_out"]
    rows = [known, known | {"age": None, "city": None}, known | {"city": "Paris"}, HOUSE, {}]
    *answers, full, nothing = api.ask_many(model, rows)
    assert [answer["prediction"] for answer in answers] == approx([expected["prediction"]] * 3)
    assert full["warnings"] == []
    assert nothing["prediction"] is None


def test_no_negative_price_is_served(api):
    table = "age,price\n0,100\n1,70\n2,62\n3,35\n4,22\n"
    model = api.train(table)
    assert api.ask(model, age=4.9)["interval"]["lower"] == 0
    refused = refusal(api, model, "age=10")
    assert refused["code"] == "negative_price"
    assert "-95" in refused["detail"]
    assert "log_target" in refused["detail"]
    fine, negative = api.ask_many(model, [{"age": 1}, {"age": 10}])
    assert (fine["prediction"], negative["prediction"]) == (approx(76.9), None)
    assert "negative_price" in warnings(negative)
    assert api.ask(api.train(table, allow_negative=True), age=10)["prediction"] == approx(-95)
    assert api.ask(api.train(table + "6,-18.6\n"), age=10)["prediction"] == approx(-95)


def test_values_far_from_the_bulk_are_warned_of(api):
    model = api.train(pl.concat([HOUSES, HOUSES[0].with_columns(age=5000.0)]), auto=False)
    assert api.ask(model, **HOUSE | {"age": 85})["warnings"] == []
    assert "age=500 is far above" in warnings(api.ask(model, size=4000, age=500))["outside_range"]
    assert "far below" in warnings(api.ask(model, size=-400))["outside_range"]


def test_the_trend_is_flat_after_the_last_date_which_is_the_default(api, dated):
    assert dated["theta"]["weights"]["sold"] == approx(100, rel=0.2)
    earlier, last, later = (
        api.ask(dated, **HOUSE, sold=day) for day in ("2023-12-21", "2023-12-31", "2030-01-01")
    )
    assert last["prediction"] - earlier["prediction"] == approx(
        10 * dated["theta"]["weights"]["sold"]
    )
    assert api.ask(dated, **HOUSE) == last
    assert later["prediction"] == last["prediction"]
    assert [each["as_of"] for each in (earlier, last, later)] == ["2023-12-21", *["2023-12-31"] * 2]
    assert "outside_range" in warnings(later)


def test_a_line_through_every_point_has_no_interval(api):
    answer = api.ask(api.train("x,price\n1,10\n2,20\n"), x=2)
    assert (answer["prediction"], answer["interval"]) == (approx(20), None)
    assert "no_interval" in warnings(answer)


def test_contributions_are_weights_times_distances_from_the_mean(api, model):
    explanation = api.ask(model, **HOUSE, explain=True)["explanation"]
    assert explanation["baseline"] == approx(HOUSES["price"].mean())
    expected = model["theta"]["weights"]["size"] * (2000 - HOUSES["size"].mean())
    assert explanation["contributions"]["size"] == approx(expected)
    assert list(explanation["contributions"]) == list(HOUSE)


def test_one_blank_in_training_does_not_set_the_price_of_every_blank(api):
    model = api.train(HOUSES.with_columns(size=pl.when(pl.int_range(300) > 0).then("size")))
    blank, left_out = api.ask_many(
        model, [HOUSE | {"size": None}, {"rooms": 3, "age": 10, "city": "Boise"}]
    )
    assert blank == left_out


def test_through_the_origin_every_level_has_a_price_and_guesses_stay_sane(api):
    model = api.train("c,price\na,15\nb,11\nb,13\nc,10\n", fit_intercept=False)
    assert model["theta"]["weights"] == approx({"c=b": 12, "c=a": 15, "c=c": 10})
    model = api.train(HOUSES.drop("city"), fit_intercept=False)
    answer = api.ask(model, age=HOUSES["age"].mean())
    assert answer["prediction"] == approx(theta_of(model)[1:] @ HOUSES[:, :3].mean().row(0))


def test_a_mistyped_price_does_not_swamp_a_robust_model_s_mean(api):
    typo = pl.when(pl.int_range(300) == 7).then(1000).otherwise(1)
    model = api.train(HOUSES.with_columns(pl.col("price") * typo), log_target=True, loss="huber")
    answer = api.ask(model, **HOUSE)
    assert answer["mean"] == approx(answer["prediction"], rel=0.02)


def test_requests_that_arrive_together_each_get_their_own_answer(server, model):
    queries = [
        f"size={1000 + at}&explain={at % 2}&city={'Boise' * (at % 3 == 0)}" for at in range(30)
    ]
    queries += ["size=big", "size=-9999", "", "age=5&interval_level=0.5"]
    paths = [f"/models/{model['id']}/predict?{query}" for query in queries]
    alone = [server.api.get(path).json() for path in paths]
    connections = [HTTPConnection("127.0.0.1", server.port) for _ in paths]
    # Stopped while they are sent, the server finds them all waiting.
    server.process.send_signal(signal.SIGSTOP)
    try:
        for connection, path in zip(connections, paths, strict=True):
            connection.request("GET", path)
    finally:
        server.process.send_signal(signal.SIGCONT)
    for connection, expected in zip(connections, alone, strict=True):
        with closing(connection):
            answer = json.load(connection.getresponse())
        assert answer.keys() == expected.keys()
        assert answer.get("detail") == expected.get("detail")
        for key in ("prediction", "interval"):
            assert answer.get(key, 0) == approx(expected.get(key, 0), rel=1e-12)
