"""Inspecting, pricing and evaluating whole files."""

import csv
import json
from io import BytesIO, StringIO

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx

from pricefit.model.document import Document
from pricefit.model.evaluation import evaluate
from pricefit.model.files import price_file
from pricefit.model.model import Model
from pricefit.options.pricing import EvaluationOptions, TablePricingOptions
from tests.samples import houses
from tests.servers import problem, warnings
from tests.tables.reading import in_chunks, raw_of

HOUSES = houses()
GERMAN = """Fläche;Ort;Preis
76,5;Köln;310.000,50
1.020,5;Bonn;2.900.000
54;Köln;220.000
120;Bonn;400.000
"""


@pytest.fixture(scope="module")
def model(api):
    return api.train(HOUSES)


def test_inspect_says_how_a_file_is_read_and_stores_nothing(api):
    before = api.get("/models").json()["total"]
    report = api.upload("/inspect", GERMAN.encode("cp1252"), target="preis").json()
    assert api.get("/models").json()["total"] == before
    assert (report["layout"]["delimiter"], report["rows"], report["target"]) == (";", 4, "Preis")
    assert [column["type"] for column in report["columns"]] == ["number", "category", "number"]
    assert report["columns"][0]["examples"] == [76.5, 1020.5, 54, 120]
    assert (report["features"], report["obstacle"]) == (["Fläche", "Ort"], None)


def test_inspect_drops_what_training_drops(api):
    table = HOUSES.with_row_index("id").with_columns(twice=pl.col("size") * 2, one=1)
    assert api.upload("/inspect", table).json()["dropped"] == api.train(table)["dropped"]


def test_inspect_shows_the_columns_even_when_training_would_be_refused(api):
    report = api.upload("/inspect", GERMAN).json()
    assert (report["target"], report["obstacle"]["code"]) == (None, "no_target")
    assert len(report["columns"]) == 3


@pytest.mark.parametrize("route", ["/train", "/inspect"])
def test_an_ambiguous_column_is_refused_only_if_it_is_used(api, route):
    table = "size;lot;price\n50;640.000;10\n60;720.000;12\n75;510.000;17\n80;300.000;19\n"
    assert "decimal=" in problem(api.upload(route, table))["detail"]
    assert api.upload(route, table, exclude="lot").is_success
    assert api.upload(route, table, decimal=",").is_success


def test_values_are_read_by_the_conventions_of_training(api):
    model = api.train(GERMAN, target="Preis", features="Fläche")
    expected = api.ask_many(model, [{"Fläche": 1200}])[0]["prediction"]
    assert api.ask(model, Fläche="1.200")["prediction"] == approx(expected)
    assert api.price_file(model, "Fläche;Ort\n1.200;Bonn\n")["prediction"][0] == approx(expected)
    english = 'Fläche,Ort\n"1,200.0",Bonn\n76.5,Köln\n'
    assert api.price_file(model, english)["prediction"][0] == approx(expected)


def test_every_row_and_column_comes_back_with_a_price_or_a_reason(api, model):
    table = (
        "ref,size,rooms,age,city,comment\n"
        "007,2000,3,10,Boise,=1+1\n"
        "008,large,3,10,Boise,\n"
        "009,2000,3,10,Paris,-5\n"
        "010,,,,,x\n"
        "011,600,1,900,Austin,\n"
    )
    response = api.upload("/predict/file", table, model_id=model["id"])
    assert response.headers["content-type"] == "text/csv; charset=utf-8"
    assert response.headers["x-model-id"] == model["id"]
    rows = list(csv.DictReader(StringIO(response.content.decode("utf-8-sig"))))
    assert list(rows[0]) == [
        *table.split("\n")[0].split(","),
        "prediction",
        "lower",
        "upper",
        "note",
    ]
    assert [row["ref"] for row in rows] == ["007", "008", "009", "010", "011"]
    assert [bool(row["prediction"]) for row in rows] == [True, False, True, False, False]
    notes = [row["note"] for row in rows]
    assert notes[0] == ""
    for note, cause in zip(
        notes[1:], ["size=large", "Paris", "No feature", "negative"], strict=True
    ):
        assert cause in note
    assert [rows[0]["comment"], rows[2]["comment"]] == ["'=1+1", "-5"]


def test_a_note_that_starts_with_a_column_s_name_is_not_a_formula(api):
    model = api.train(HOUSES.rename({"size": "=size"}))
    assert api.price_file(model, "=size,age\nlarge,1\n")["note"][0].startswith("'=size")


def test_one_row_gets_the_price_that_it_gets_among_many(api, model):
    alone, among = api.price_file(model, HOUSES[17]), api.price_file(model, HOUSES)
    assert alone["prediction"][0] == approx(among["prediction"][17], rel=1e-12)


def test_a_file_with_none_of_the_features_is_refused(api, model):
    refusal = problem(api.upload("/predict/file", "a,b\n1,2\n", model_id=model["id"]))
    assert "size, rooms, age, city" in refusal["detail"]


def test_evaluating_the_training_file_gives_the_training_metrics(api, model):
    route = f"/models/{model['id']}/evaluate"
    table = pl.concat([HOUSES, HOUSES[0].with_columns(price=None)])
    scored = api.upload(route, table).json()
    for name in ("mse", "rmse", "mae", "r2", "mdape", "within_10", "within_20"):
        assert scored[name] == approx(model["metrics"]["train"][name])
    assert (scored["rows"], scored["rows_skipped"]) == (300, 1)
    assert scored["coverage"] == approx(0.9, abs=0.04)
    assert "age" in warnings(api.upload(route, HOUSES.drop("age")).json())["features_left_out"]
    assert problem(api.upload(route, HOUSES.drop("price")))["code"] == "no_target"


def test_ames_prices_its_test_file(api, data):
    model = api.train(data / "prices/ames_kaggle_train.csv")
    priced = api.price_file(model, data / "prices/ames_kaggle_test.csv")
    assert priced["Id"].to_list() == [str(number) for number in range(1461, 2920)]
    assert (priced["prediction"] > 0).sum() == 1459


def test_every_reference_file_trains_on_its_rows_and_its_mean(api, data):
    for expected in json.loads((data / "expected.json").read_text()):
        target, name = expected["target"], expected["file"]
        if target is None or "london" in name or "merge_conflict" in name:
            continue
        options = {"target": target}
        if isinstance(target, int):
            names = [f"c{at}" for at in range(expected["columns"])]
            options = {"target": names[target], "columns": names}
        model = api.train(data / name, allow_negative=True, auto=False, **options)
        assert model["rows"] == expected["rows_with_target"], name
        # A least-squares line passes through the mean.
        first = model["features"][0]
        asked = {first["name"]: first["min"] if first["levels"] is None else first["levels"][0]}
        explained = api.ask_many(model, [asked], explain=True)[0]["explanation"]
        assert explained["baseline"] == approx(expected["target_mean"], rel=1e-9), name


def test_padding_does_not_change_the_model(api, data):
    plain, padded = (api.train(data / f"messy/quikr_car{end}.csv") for end in ("", "_padded"))
    assert padded["theta"] == plain["theta"]
    assert padded["metrics"] == plain["metrics"]


def test_a_file_in_chunks_is_priced_and_scored_as_a_whole_one(api, model):
    loaded = Model.from_document(
        Document.model_validate_json(api.get(f"/models/{model['id']}/export").content)
    )
    text = HOUSES.write_csv() + "large,3,10,Paris,5\n"

    def answers():
        out = BytesIO()
        price_file(loaded, raw_of(text), TablePricingOptions(), out)
        return pl.read_csv(out.getvalue(), infer_schema_length=None), evaluate(
            loaded, raw_of(text), EvaluationOptions()
        )

    whole, whole_scores = answers()
    with in_chunks(1_000):
        priced, scores = answers()
    assert_frame_equal(priced, whole, rel_tol=1e-12)
    assert "size=large" in priced["note"][-1]
    assert (scores.rows, scores.warnings) == (whole_scores.rows, whole_scores.warnings)
    assert (scores.rmse, scores.mdape) == approx((whole_scores.rmse, whole_scores.mdape))


def test_a_respelt_header_or_level_still_matches_and_an_assumed_date_is_noted(api):
    table = HOUSES.with_columns(sale_date=(pl.int_range(300) + 19_000).cast(pl.Date))
    model, rows = api.train(table), table.head(5)
    expected = api.price_file(model, rows)["prediction", "note"]
    respelt = rows.rename({"sale_date": "Sale Date"}).with_columns(pl.col("city") + ".")
    assert api.price_file(model, respelt)["prediction", "note"].equals(expected)
    undated = api.price_file(model, rows.drop("sale_date"))
    assert set(undated["note"]) == {"No sale_date, so priced as of 2022-11-03."}


def test_a_row_without_a_price_is_not_said_to_be_priced_as_of_a_date(api):
    model = api.train(HOUSES.with_columns(sold=(pl.int_range(300) + 19_000).cast(pl.Date)))
    notes = api.price_file(model, {"size": ["1500", "abc"]})["note"]
    assert ["priced as of" in note for note in notes] == [True, False]
