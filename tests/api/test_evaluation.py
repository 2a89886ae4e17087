import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from scipy.stats import wilcoxon

import pricefit
from tests.samples import houses
from tests.servers import problem

NEW = houses(400, seed=1).with_columns(agent=np.resize(["Ann", "Bo", ""], 400))


@pytest.fixture(scope="module")
def model(api):
    return api.train(houses(), auto=False)


def evaluate(api, model, table, **options):
    response = api.upload(f"/models/{model['id']}/evaluate", table, **options)
    assert response.status_code == 200, response.text
    return response.json()


def study(sales):
    """The assessors' definitions, written out."""
    ratio = sales.prediction / sales.price
    median = ratio.median()
    value = np.log2((sales.prediction / median + sales.price) / 2)
    return {
        "rows": len(sales),
        "mdape": (ratio - 1).abs().median(),
        "median_ratio": median,
        "cod": 100 * (ratio - median).abs().mean() / median,
        "prd": ratio.mean() * sales.price.sum() / sales.prediction.sum(),
        "prb": np.polyfit(value, (ratio - median) / median, 1)[0],
        "coverage": sales.price.between(sales.lower, sales.upper).mean(),
    }


def assert_groups(result, by, expected):
    ours = [group for group in result["groups"] if group["by"] == by]
    for group, (_, sales) in zip(ours, expected, strict=True):
        figures = study(sales)
        assert {key: group[key] for key in figures} == approx(figures, rel=1e-9)
    return [group["group"] for group in ours]


def priced(api, model, table):
    added = api.price_file(model, table).select("prediction", "lower", "upper")
    return table.hstack(added).to_pandas()


def test_the_ratio_study_overall_and_by_group(api, model):
    result = evaluate(api, model, NEW, by=["City,size", "agent"], where="age>10")
    sales = priced(api, model, NEW).query("age > 10")
    whole = result | result["ratio_study"]
    assert {key: whole[key] for key in study(sales)} == approx(study(sales))
    assert result["bias"] == approx((sales.prediction - sales.price).mean())
    assert (result["rows_filtered"], result["rows_skipped"]) == (400 - len(sales), 0)
    assert assert_groups(result, "city", sales.groupby("city")) == ["Austin", "Boise", "Côte"]
    agents = sales.groupby(sales.agent.replace("", "~"))
    assert assert_groups(result, "agent", agents) == ["Ann", "Bo", "(blank)"]
    fifths = sales.groupby(pd.qcut(sales["size"], 5))
    ranges = [f"{part['size'].min():g} to {part['size'].max():g}" for _, part in fifths]
    assert assert_groups(result, "size", fifths) == ranges


def test_few_values_are_each_a_group_and_dates_are_cut_like_numbers(api, model):
    sold = [f"2024-01-{day:02}" for day in range(1, 11)]
    table = NEW.head(10).with_columns(pool=np.resize([0, 0, 0, 0, 1], 10), sold=pl.Series(sold))
    groups = evaluate(api, model, table, by=["pool", "sold"])["groups"]
    expected = [("0", 8), ("1", 2), ("2024-01-01 to 2024-01-02", 2)]
    assert [(each["group"], each["rows"]) for each in groups[:3]] == expected


def test_against_is_a_paired_test_on_the_rows_that_both_can_price(api, model):
    weaker = api.train(houses(), features="age", auto=False)
    table = NEW.with_columns(age=pl.when(pl.col("rooms") > 1).then("age"))
    result = evaluate(api, model, table, against=weaker["id"])["against"]
    both = table.drop_nulls("age")
    ours, theirs = (
        (sales.prediction / sales.price - 1).abs()
        for sales in (priced(api, each, both) for each in (model, weaker))
    )
    assert result == {
        "model_id": weaker["id"],
        "rows": len(both),
        "mdape": approx(theirs.median()),
        "own_mdape": approx(ours.median()),
        "p_value": approx(wilcoxon(ours, theirs).pvalue, rel=1e-6, abs=0),
        "verdict": "better",
    }
    assert evaluate(api, weaker, table, against=model["id"])["against"]["verdict"] == "worse"


@pytest.mark.parametrize("options", [{"solver": "normal_equation"}, {"where": "age>0.5"}], ids=str)
def test_a_model_that_hardly_differs_is_not_called_better(api, model, options):
    twin = api.train(houses(), auto=False, **options)
    assert evaluate(api, model, NEW, against=twin["id"])["against"]["verdict"] == "unclear"


def test_mistakes_are_named(api, model):
    def refusal(status=422, **options):
        response = api.upload(f"/models/{model['id']}/evaluate", NEW, **options)
        return problem(response, status)["detail"]

    assert "Did you mean 'city'" in refusal(by="citty")
    assert "meets where=" in refusal(where="size<0")
    assert "'age'" in refusal(against=api.train(houses(), target="age", auto=False)["id"])
    assert "nobody" in refusal(404, against="nobody")


def test_python_gives_the_same(api, model):
    here, weaker = (pricefit.train(houses(), auto=False, exclude=x) for x in (None, "size"))
    result = here.evaluate(NEW, by="agent", where="age>10", against=weaker)
    served = evaluate(api, model, NEW, by="agent", where="age>10")
    assert [dict(each) for each in result.groups] == list(map(approx, served["groups"]))
    assert (result.against.model_id, result.against.verdict) == (weaker.summary.id, "better")


def test_king_county_from_march_2015(api, data):
    table = pl.read_csv(data / "prices/kc_house_data.csv", infer_schema_length=None)
    model = api.train(table, where="date<2015-03-01", log_target=True)
    result = evaluate(api, model, table, where="date>=2015-03-01", by=["zipcode", "yr_built"])
    sales = priced(api, model, table).query("date >= '20150301'")
    assert result["rows"] + model["rows"] == len(table)
    assert len(assert_groups(result, "zipcode", sales.groupby("zipcode"))) == 70
    assert_groups(result, "yr_built", sales.groupby(pd.qcut(sales.yr_built, 5)))
