"""`import pricefit` gives what the service gives."""

import pickle
import subprocess
import sys
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import pricefit
from tests.samples import houses
from tests.servers import environment

HOUSES = houses(150)
ASKED = {"size": 2000, "city": "Boise"}


@pytest.fixture(scope="module")
def model():
    return pricefit.train(HOUSES)


def test_paths_and_frames_give_the_service_s_model(api, tmp_path):
    served = api.train(HOUSES, exclude="age", penalty="ridge")
    HOUSES.write_csv(whole := tmp_path / "whole.csv")
    HOUSES.head(50).write_csv(first := tmp_path / "first.csv")
    HOUSES.slice(50).write_parquet(second := tmp_path / "second.parquet")
    for table in (whole, str(whole), [first, second], HOUSES, HOUSES.to_pandas()):
        model = pricefit.train(table, target="price", exclude="age", penalty="ridge")
        assert model.summary.theta.weights == approx(served["theta"]["weights"], rel=1e-9)
    quote, answer = model.quote(**ASKED), api.ask(served, **ASKED)
    assert quote.prediction == approx(answer["prediction"])
    assert dict(quote.interval) == approx(answer["interval"])
    assert [each.code for each in quote.warnings] == [each["code"] for each in answer["warnings"]]


def test_a_quote_takes_a_dict_or_a_pandas_row(model):
    row = HOUSES.to_pandas().iloc[0]
    assert model.quote(row).prediction == model.quote(**HOUSES.row(0, named=True)).prediction
    assert model.quote({"size": np.int64(2000), "age": np.nan, "rooms": pd.NA}).prediction == (
        model.quote(size=2000).prediction
    )


def test_a_date_may_be_a_date():
    days = pl.date_range(date(2024, 1, 1), date(2024, 1, 10), eager=True)
    model = pricefit.train(pl.DataFrame({"sold": days, "price": range(100, 110)}))
    for day in (date(2024, 1, 4), pd.Timestamp("2024-01-04 12:00"), "2024-01-04"):
        assert model.quote(sold=day).prediction == approx(103)


def test_predict_gives_a_frame_of_the_caller_s_kind_with_every_row(model):
    table = pl.DataFrame({"size": [2000, None, 900], "city": ["Boise", None, "Paris"]})
    priced = model.predict(table)
    assert priced.columns == ["prediction", "lower", "upper", "note"]
    assert priced["prediction"][:2].to_list() == [approx(model.quote(ASKED).prediction), None]
    assert "Paris" in priced["note"][2]
    indexed = model.predict(table.to_pandas().set_axis(list("abc")))
    assert indexed["upper"].dropna().to_dict() == {"a": priced["upper"][0], "c": priced["upper"][2]}


def test_evaluate(model):
    assert model.evaluate(HOUSES).rmse == approx(model.summary.metrics.train.rmse)


def test_a_saved_model_loads_here_and_in_the_service(api, model, tmp_path):
    model.save(path := tmp_path / "model.json")
    for copy in (pricefit.load(path), pickle.loads(pickle.dumps(model))):
        assert copy.quote(ASKED) == model.quote(ASKED)
    imported = api.post("/models/import", content=path.read_bytes()).json()
    assert api.ask(imported, **ASKED)["prediction"] == model.quote(ASKED).prediction


def test_repr(model):
    assert "price from 4 features, 150 rows, median error 3." in repr(model)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: pricefit.train(HOUSES, degre=2), "Did you mean 'degree'"),
        (lambda model: pricefit.train(HOUSES, degree=0), "degree=0"),
        (lambda model: model.quote(sise=3), "Did you mean 'size'"),
        (lambda model: model.quote(size="big"), "size=big"),
        (lambda model: model.quote(size=3, interval_level=90), "interval_level=90"),
    ],
)
def test_mistakes_are_named(model, call, message):
    with pytest.raises(pricefit.PricefitError, match=message):
        call(model)


def test_a_program_may_have_its_own_app_package(tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/__init__.py").write_text(
        "import sys, pricefit\n"
        "print(round(pricefit.train('sales.csv').quote(x=4).prediction))\n"
        "assert not {'fastapi', 'sqlalchemy', 'pandas', 'sklearn'} & set(sys.modules)\n"
    )
    (tmp_path / "sales.csv").write_text("x,price\n1,10\n2,20\n3,30\n")
    command = [sys.executable, "-c", "import app"]
    assert subprocess.check_output(command, cwd=tmp_path, env=environment()) == b"40\n"
