import re
import shlex
from html import unescape

import numpy as np
import polars as pl
import pytest
from pytest import approx

import pricefit
from tests.samples import houses, monthly_sales
from tests.servers import problem, run_cli

SALES = pl.concat(monthly_sales(1.02 ** np.arange(6)))


def rows_under(heading, report):
    table = report.split(f"<h3>{heading}</h3>")[1].split("</table>")[0].split("<tbody>")[1]
    return [re.findall(r">([^<>\n]+)</t[hd]>", row) for row in table.split("</tr>")[:-1]]


def test_it_has_every_part_and_fetches_nothing(api):
    model = api.train(SALES.with_columns(colour=pl.lit("red")))
    response = api.get(f"/models/{model['id']}/report")
    assert response.headers["content-type"].startswith("text/html")
    assert re.findall("<h[23]>(By .*?|The [a-z ]*|Warnings|To .*?)</h", response.text) == [
        *("Warnings", "The data", "The method", "The errors", "The ratio study"),
        *("By size", "By sold", "By city", "The effects", "The strongest features"),
        *("The price index", "To reproduce it", "The features"),
    ]
    assert f"within {model['metrics']['validation']['mdape']:.1%}" in response.text
    assert '<th scope="row">colour</th>' in response.text
    assert not re.search(r'<script|src=|url\(|@import|href="(?!data:)', response.text)


def test_the_groups_are_those_of_the_held_out_estimates():
    towns = [f"town{at % 120}" for at in range(720)] + ["town7"] * 80
    model = pricefit.train(
        houses(800).with_columns(city=pl.Series(towns)), auto=False, keep_sales=True
    )
    report = model.report(by="City")
    ratios = model.sales_table().filter(city="town7")["ratio"]
    cod = 100 * (ratios - ratios.median()).abs().mean() / ratios.median()
    rows = {name: figures for name, *figures in rows_under("By city", report)}
    assert rows["town7"][:4] == [
        "86",
        f"{(ratios - 1).abs().median():.1%}",
        f"{ratios.median():.3f}",
        f"{cod:.1f}",
    ]
    assert len(rows) == 100
    assert "Not listed: 20 smaller groups" in report


@pytest.mark.parametrize(
    "options",
    [
        {"where": ["size>900", "city=Austin|Boise"], "increasing": "size", "seed": 3},
        {"penalty": "elastic_net", "log_target": True, "standardize": False},
    ],
    ids=["automatic", "plain"],
)
def test_its_command_trains_the_same_model(tmp_path, options):
    houses().write_csv(path := tmp_path / "-our sales.csv")
    model = pricefit.train(path, **options)
    command = unescape(re.search("<pre>(.*)</pre>", model.report(), re.DOTALL)[1])
    assert not run_cli(tmp_path, *shlex.split(command.replace("\\\n", ""))[1:]).returncode
    run_cli(tmp_path, "export", "-o", "again.json")
    again = pricefit.load(tmp_path / "again.json")
    assert again.summary.theta.weights == approx(model.summary.theta.weights, rel=1e-6)


def test_the_command_line_writes_the_same(api, tmp_path):
    model = api.train(houses(), name="Spring")
    (tmp_path / "model.json").write_bytes(api.get(f"/models/{model['id']}/export").content)
    run_cli(tmp_path, "import", "model.json")
    run_cli(tmp_path, "report", "--by", "age", "-o", "report.html")
    written = (tmp_path / "report.html").read_text()
    served = api.get(f"/models/{model['id']}/report?by=age").text
    assert re.sub("<code>[0-9a-f]{16}", f"<code>{model['id']}", written) == served
    assert (
        "Did you mean 'age'" in problem(api.get(f"/models/{model['id']}/report?by=agee"))["detail"]
    )


def test_text_stays_text():
    tag = "<img src=x>"
    table = houses().rename({"size": f"size{tag}", "price": f"price{tag}"})
    table = table.with_columns(pl.col("city") + tag, pl.lit(1).alias(tag))
    report = pricefit.train(table, f"price{tag}", name=f"</title>{tag}").report()
    assert "&lt;img" in report
    assert "<img" not in report


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (pl.DataFrame({"size": [1, 2, 3], "price": [1, 2, 3]}), {}),
        (houses().with_columns(pl.col("price") - 400_000), {}),
        (houses().select("city", "price"), {}),
        (houses(), {"folds": 0}),
        (houses(), {"std_errors": "robust", "weight": "rooms"}),
        (SALES, {"time_column": "sold"}),
    ],
    ids=["three rows", "negative", "one category", "unvalidated", "robust", "in time"],
)
def test_any_model_has_one(table, options):
    assert not re.search(r"\b(None|nan)\b", pricefit.train(table, **options).report())
