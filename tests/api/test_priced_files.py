"""A file's `as_of`, explanations and comparables, and a model's own sales."""

from datetime import date
from io import StringIO

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx

import pricefit
from pricefit.model import files
from tests.samples import houses, monthly_sales
from tests.servers import problem, run_cli

SALES = pl.concat(monthly_sales(1.02 ** np.arange(6))).with_columns(
    address=pl.format("=A{}", pl.int_range(360))
)
ROLL = pl.DataFrame(
    {
        "sold": ["2024-01-05", "never", None, "2024-02-01"],
        "size": ["1500", "2000", None, "large"],
        "city": ["Boise", "Oslo", "Austin", "Boise"],
    }
)


@pytest.fixture(scope="module")
def model(api):
    return api.train(SALES, label="address")


def priced(api, model, **options):
    response = api.upload("/predict/file", ROLL, model_id=model["id"], **options)
    assert response.status_code == 200, response.text
    return pl.read_csv(response.content)


def test_each_row_has_what_its_quote_has(api, model):
    options = {"explain": True, "comparables": 2}
    *rows, refused = priced(api, model, as_of="2024-04-15", **options).to_dicts()
    for row, given in zip(rows, ROLL.to_dicts(), strict=False):
        quote = api.ask(model, **given | {"sold": "2024-04-15"}, **options)
        parts = {name: x for name, x in row.items() if "contribution_" in name and x is not None}
        expected = quote["explanation"]["contributions"]
        assert parts == approx({f"contribution_{name}": x for name, x in expected.items()})
        assert row["baseline"] + sum(parts.values()) == approx(row["prediction"])
        assert (row["sold"], row["prediction"]) == (given["sold"], approx(quote["prediction"]))
        for rank, sale in enumerate(quote["comparables"], 1):
            assert row[f"comparable_{rank}_label"] == "'" + sale["label"]
            for key in ("row", "price", "adjusted_price", "weight"):
                assert row[f"comparable_{rank}_{key}"] == approx(sale[key])
    assert [name for name, x in refused.items() if x is not None] == [*ROLL.columns, "note"]


def test_a_date_after_training_is_noted(api, model):
    assert "the price is that of 2024-06-28" in priced(api, model, as_of="2030-01-01")["note"][0]


def test_mistakes_are_named(api, model):
    def refusal(model, **options):
        return problem(api.upload("/predict/file", ROLL, model_id=model["id"], **options))

    plain = api.train(houses(), auto=False)
    assert "as_of=soon" in refusal(model, as_of="soon")["detail"]
    assert refusal(plain, as_of="2024-01-01")["code"] == "no_date"
    assert refusal(plain, comparables=1)["code"] == "no_sales"


def test_python_and_the_command_line_give_the_same(api, model, tmp_path, monkeypatch):
    (tmp_path / "model.json").write_bytes(api.get(f"/models/{model['id']}/export").content)
    ROLL.write_csv(tmp_path / "roll.csv")
    served = priced(api, model, as_of="2024-04-15", explain=True, comparables=2)
    run_cli(tmp_path, "import", "model.json")
    flags = "--as-of", "2024-04-15", "--explain", "--comparables", 2
    assert_frame_equal(
        pl.read_csv(StringIO(run_cli(tmp_path, "predict", "roll.csv", *flags).stdout)), served
    )
    assert run_cli(tmp_path, "sales").stdout == api.get(f"/models/{model['id']}/sales").text

    monkeypatch.setattr(files, "SLICE_CELLS", 20)  # two rows at a time
    here = pricefit.load(tmp_path / "model.json")
    frame = here.predict(ROLL, as_of=date(2024, 4, 15), explain=True, comparables=2)
    expected = served.drop(ROLL.columns).with_columns(pl.col("^.*label$").str.slice(1))
    assert_frame_equal(frame, expected.cast(frame.schema))
    assert list(here.predict(ROLL.to_pandas(), comparables=1))[-1] == "comparable_1_weight"


def test_the_sales_show_a_mistyped_price(api):
    typo = pl.when(address="=A17").then(pl.col("price") * 10).otherwise("price").alias("price")
    model = api.train(SALES.with_columns(typo), label="address")
    sales = pl.read_csv(api.get(f"/models/{model['id']}/sales").content)
    assert sales.columns == ["row", "label", "size", "sold", "city", "price", "estimate", "ratio"]
    assert_frame_equal(sales["sold", "size", "city"], SALES[:, :3], check_dtypes=False)
    assert (sales["ratio"] - 1).abs().median() == approx(model["metrics"]["validation"]["mdape"])
    worst = sales.sort("ratio").row(0, named=True)
    assert (worst["row"], worst["label"], worst["ratio"]) == (19, "'=A17", approx(0.1, rel=0.2))
    assert api.train(SALES, like=model["id"], where="address!='=A17'")["rows"] == 359


def test_the_sales_keep_every_column_and_stay_text(api):
    table = houses().rename({"age": "Ratio", "rooms": "^r.*$"})
    table = table.with_columns(("@" + pl.col("city")).alias("+city")).drop("city")
    model = api.train(table, keep_sales=True, auto=False)
    sales = pl.read_csv(api.get(f"/models/{model['id']}/sales").content)
    assert sales.columns[2:6] == ["size", "^r.*$", "Ratio_2", "'+city"]
    assert sales["'+city"].str.starts_with("'@").all()
