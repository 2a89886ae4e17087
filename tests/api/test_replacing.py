"""The monthly job: several files, `like`, and `promote=if_better`."""

import json
from contextlib import closing
from io import BytesIO

import numpy as np
import polars as pl
import pytest
from pytest import approx

import pricefit
from app.service import tasks
from app.service.service import Service
from app.settings import Settings
from pricefit.options.training import TrainOptions
from tests.samples import houses, monthly_sales
from tests.servers import as_file, eventually, problem, run_cli

OLD = houses()
DEARER = houses(seed=1).with_columns(pl.col("price") * 1.2)
MONTHS = monthly_sales(1.1 ** np.arange(12), rows=100)


def post(api, tables, path="/train", **options):
    files = [("file", (f"C:\\exports\\{at}.csv", as_file(x))) for at, x in enumerate(tables, 1)]
    return api.post(path, files=files, data=options)


def train(api, tables, **options):
    response = post(api, tables, **options)
    assert response.status_code == 201, response.text
    return response.json()


def challenge(api, alias, tables, **options):
    """The verdict, once it is checked that the alias obeys it and the model is stored."""
    live = api.read({"id": alias})
    new = train(api, tables, like=alias, alias=alias, promote="if_better", **options)
    verdict = new["promotion"]
    assert api.read({"id": alias})["id"] == (new if verdict["promoted"] else live)["id"]
    assert (verdict["against"], api.read(new)) == (live["id"], new)
    return verdict


def test_a_year_month_by_month(api):
    def price():
        return api.ask({"id": "year"}, size=2000, city="Boise")["prediction"]

    train(api, MONTHS[:4], alias="year")
    prices = [price()]
    for month in range(4, 12):
        tables = MONTHS[: month + 1]
        if month == 7:  # exported in cents, and put right before the next run
            tables[7] = tables[7].with_columns(pl.col("price") * 100)
        verdict = challenge(api, "year", tables)
        assert verdict["rows"] == (200 if month == 8 else 100)
        if month == 7:
            assert not verdict["promoted"]
            assert "corrupt" in verdict["reason"]
            assert price() == prices[-1]
        else:
            assert verdict["promoted"], verdict
            assert verdict["mdape"] < verdict["against_mdape"]
            prices.append(price())
            assert prices[-1] > prices[-2]
    assert len(api.get("/aliases/year/history").json()["history"]) == 8
    for earlier in reversed(prices[:-1]):
        api.post("/aliases/year/rollback").raise_for_status()
        assert price() == earlier


@pytest.mark.parametrize(
    "corrupt",
    [pl.col("price") / 1000, pl.col("price") * 2, pl.col("price").shuffle(0), -pl.col("price")],
    ids=["thousands", "doubled", "shuffled", "negative"],
)
def test_corrupt_prices_are_not_promoted(api, corrupt):
    train(api, MONTHS[:5], alias="sound")
    assert not challenge(api, "sound", [*MONTHS[:5], MONTHS[5].with_columns(corrupt)])["promoted"]


def test_both_are_judged_on_the_new_sales_alone(api):
    live = train(api, [OLD], alias="judged", auto=False, keep_sales=True)
    verdict = challenge(
        api, "judged", [pl.concat([OLD, DEARER]).sample(fraction=1, shuffle=True, seed=0)]
    )
    sales = pl.read_csv(api.get("/models/judged/sales").content)
    fresh = sales.cast({"price": pl.Float64}).join(OLD, on=["age", "price"], how="anti")
    theirs = api.upload(f"/models/{live['id']}/evaluate", DEARER).json()
    assert (verdict["promoted"], verdict["rows"], len(fresh)) == (True, 300, 300)
    assert verdict["mdape"] == approx((fresh["ratio"] - 1).abs().median())
    assert verdict["against_mdape"] == approx(theirs["mdape"])


@pytest.mark.parametrize(
    "options",
    [{"auto": False}, {"log_target": True, "weight": "rooms"}, {"keep_sales": False}],
    ids=str,
)
def test_a_model_that_keeps_no_sales_is_recognised_by_its_rows(api, options):
    train(api, [OLD], alias="bare", **options)
    assert "no telling" in challenge(api, "bare", [DEARER])["reason"]
    verdict = challenge(api, "bare", [DEARER.head(100), OLD, DEARER.tail(200)])
    assert (verdict["promoted"], verdict["rows"]) == (True, 300)
    assert problem(api.get("/models/bare/sales"))["code"] == "no_sales"


@pytest.mark.parametrize("options", [{"log_target": True}, {"time_column": "sold"}], ids=str)
def test_a_moving_window(api, options):
    train(api, MONTHS[:6], alias="window", **options)
    verdict = challenge(api, "window", MONTHS[1:7])
    assert (verdict["promoted"], verdict["rows"]) == (True, 100)


def test_why_the_alias_stays(api):
    def reason(*tables, **options):
        verdict = challenge(api, "stays", tables, **options)
        assert not verdict["promoted"]
        return verdict["reason"]

    train(api, [OLD], alias="stays", auto=False)
    assert "Too few sales that the live model never saw: 0" in reason(OLD)
    assert "never saw: 29" in reason(OLD, DEARER.head(29))
    assert "predicts 'age'" in reason(OLD, DEARER, target="age")
    assert "no longer send age" in reason(OLD.drop("age"), DEARER.drop("age"))
    assert "is worse" in reason(OLD, houses(seed=2), features="age")
    assert "not clearly better" in reason(OLD, houses(40, seed=2))


def test_the_first_model_is_promoted_and_mistakes_are_named(api):
    first = train(api, [OLD], alias="first", promote="if_better", auto=False)
    assert first["promotion"]["promoted"]
    assert api.read({"id": "first"}) == first
    assert "needs an alias" in api.refusal(OLD, promote="if_better")["detail"]
    assert (
        "folds=0"
        in api.refusal(OLD, like="first", alias="a", promote="if_better", folds=0)["detail"]
    )
    assert "nobody" in problem(post(api, [OLD], like="nobody"), 404)["detail"]


def test_an_alias_that_moves_during_training_is_left_alone(tmp_path):
    def trained(table, live=None, **options):
        return tasks.train(
            [("", BytesIO(as_file(table)))], TrainOptions(auto=False, **options), live
        )

    with closing(Service(Settings(database_url=f"sqlite:///{tmp_path}/store.db"))) as service:
        live = service.keep(trained(OLD), "default")
        new = trained(pl.concat([OLD, DEARER]), live, promote="if_better")
        meanwhile = service.keep(trained(DEARER), "default")
        assert new.summary.promotion.promoted
        service.keep(new, "default")
        assert service.named("default").summary.id == meanwhile.summary.id
        assert "was moved" in service.store.load(new.summary.id).summary.promotion.reason


def test_a_job_is_judged_too(api):
    train(api, [OLD], alias="job", auto=False)
    options = {"like": "job", "alias": "job", "promote": "if_better", "background": True}
    job = post(api, [OLD, DEARER], **options).headers["location"]
    model_id = eventually(lambda: api.get(job).json()["model_id"])
    live = api.read({"id": "job"})
    assert (live["id"], live["source"]) == (model_id, ["1.csv", "2.csv"])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"auto": True, "loss": "squared"},
        {"penalty": "ridge", "exclude": "age", "where": "size>900"},
    ],
    ids=str,
)
def test_like_trains_the_same_model(api, options):
    model = train(api, [OLD], name="Spring", alias="spring", **options)
    again = train(api, [OLD], like="spring")
    assert again["theta"]["weights"] == approx(model["theta"]["weights"])
    assert again["options"] == model["options"] | {"name": None, "alias": None}
    assert (model["name"], again["name"]) == ("Spring", "1.csv")
    assert api.read({"id": "spring"})["id"] == model["id"]


def test_what_is_given_overrides_like(api):
    plain = train(api, [OLD], penalty="elastic_net", exclude="age")["id"]
    assert train(api, [OLD], like=plain, alpha=0.5)["options"]["alpha"] == 0.5
    unpenalised = train(api, [OLD], like=plain, penalty="none")["options"]
    assert (unpenalised["alpha"], unpenalised["exclude"]) == (None, ["age"])
    assert train(api, [OLD], like=plain, auto=True)["options"]["keep_sales"]
    assert "age" not in post(api, [OLD], "/inspect", like=plain).json()["features"]


def test_several_files_are_one_table(api):
    parquet = BytesIO()
    OLD.tail(100).select(reversed(OLD.columns)).write_parquet(parquet)
    parts = [OLD.head(200), parquet.getvalue()]
    model, whole = train(api, parts, auto=False), train(api, [OLD], auto=False)
    assert model["theta"]["weights"] == approx(whole["theta"]["weights"])
    assert post(api, parts, f"/models/{model['id']}/evaluate").json()["rows"] == 300
    priced = post(api, [OLD.head(2)] * 50, "/predict/file", model_id=model["id"])
    assert len(pl.read_csv(priced.content)) == 100
    assert "2.csv: " in problem(post(api, [OLD, OLD.drop("age")]))["detail"]
    assert "50" in problem(post(api, [OLD.head(2)] * 51))["detail"]
    stray = api.post("/train", files={"file": as_file(OLD), "file2": as_file(OLD)})
    assert problem(stray)["code"] == "no_file"


def test_python_and_the_command_line_agree(tmp_path):
    OLD.write_csv(old := tmp_path / "old.csv")
    DEARER.write_csv(new := tmp_path / "new.csv")
    pricefit.train(old, auto=False).save(saved := tmp_path / "live.json")
    here = pricefit.train([old, new], like=saved, promote="if_better").summary
    assert (here.promotion.promoted, here.source) == (True, ["old.csv", "new.csv"])
    with pytest.raises(pricefit.PricefitError, match="like="):
        pricefit.train(old, promote="if_better")

    run_cli(tmp_path, "train", old, "--no-auto", "--alias", "default")
    job = "train", old, new, "--like", "default", "--alias", "default", "--promote", "if_better"
    assert (
        json.loads(run_cli(tmp_path, *job, "--json").stdout)["promotion"]["reason"]
        == here.promotion.reason
    )
    assert "Not promoted. Too few" in run_cli(tmp_path, *job).stdout
