"""The views' HTML, which needs no browser."""

import re
from html import unescape

import polars as pl
import pytest
from pytest import approx

from app.web.options import WITH_OWN_CONTROLS
from app.web.views.catalog import PAGE_SIZE
from pricefit.options.training import TrainOptions
from tests.samples import houses

LINE = {"x": [1, 2, 3], "price": [1, 2, 3]}
DATED = houses().with_columns(sold=pl.date(2020, 1, 1) + pl.duration(days=pl.col("age") * 9))
FIT, BOWL, COST = "The data and the fitted line", "The cost of every line", "The cost curve"


def view(api, path, **params):
    response = api.get(f"/ui/{path}", params=params)
    assert response.status_code == 200, response.text
    return response.text


@pytest.mark.parametrize(
    ("table", "options", "shown", "absent"),
    [
        (houses(), {"features": "size", "learning_rate": 0.1}, [FIT, BOWL, COST, "p-value"], []),
        (houses(), {"features": "size", "solver": "normal_equation"}, [BOWL], [COST]),
        (houses(), {"features": "size", "degree": 3, "log_target": True}, [FIT, "ln("], [BOWL]),
        (houses(), {"features": "size", "fit_intercept": False}, [FIT], [">intercept<"]),
        (houses(), {"features": "size", "max_iterations": 0}, ["stopped short"], [COST]),
        (houses(), {"features": "city"}, ["Côte"], [FIT, BOWL]),
        (houses(), {"penalty": "lasso"}, ["The penalty path", "COD"], ["p-value"]),
        (houses(), {"penalty": "lasso", "alpha": 1e9}, ["Flat."], ["The penalty path"]),
        (houses(), {"folds": 0}, ["Not checked on unseen sales"], ["COD"]),
        (DATED, {"auto": True, "exclude": "age"}, ["What the search kept", 'type="date"'], []),
        (DATED, {"features": "sold"}, ["Dec 2020"], [FIT]),
        (LINE, {}, [FIT, BOWL], []),
        ({"x": [1, 2], "price": [5, 9]}, {}, [FIT], ["The band"]),
        ({"x": range(20), "price": range(-9, 11)}, {}, [FIT], ["COD"]),
        ({"x": [1e-9, 2e-9, 4e-9], "price": [1e18, 3e18, 4e18]}, {}, ["e+18"], []),
        ({"x": range(1, 9), "price": [f"${x}00" for x in range(1, 9)]}, {}, ["$100"], []),
    ],
)
def test_each_kind_of_model_has_its_page(store, table, options, shown, absent):
    model = store.train(table, **{"auto": False} | options)
    html = view(store, f"models/{model['id']}")
    assert [text for text in shown if text not in html] == []
    assert [text for text in absent if text in html] == []
    assert not re.search(r"\b(nan|inf|None)\b", html)
    assert model["id"][:8] in view(store, "models")
    assert "better<" not in view(store, "compare", a=model["id"], b=model["id"])


def test_dots_lie_where_the_axes_say(store):
    model = store.train({"x": [10, 20, 40], "price": [100, 300, 400]})
    picture = view(store, f"models/{model['id']}").split(FIT)[2].split("</figure>")[0]
    across = {x: at for at, x in re.findall(r'class="x" x="(.*?)%".*?>(.*?)<', picture)}
    down = {y: at for at, y in re.findall(r'class="y".*? y="(.*?)%".*?>(.*?)<', picture)}
    dots = sorted((float(x), float(y)) for x, y in re.findall(r'cx="(.*?)%" cy="(.*?)%"', picture))
    assert [x for x, _ in dots] == [float(across[x]) for x in ("10", "20", "40")]
    zero, thousand = float(down["0"]), float(down["1000"])
    prices = [1000 * (zero - y) / (zero - thousand) for _, y in dots]
    assert prices == approx([100, 300, 400], abs=1)


def test_the_form_has_every_option(store):
    names = set(re.findall(r'data-option="(\w+)"', view(store, "train")))
    assert names | WITH_OWN_CONTROLS == set(TrainOptions.model_fields)


def test_fields_that_cancel_out_do_not_lead_the_form(store):
    a = houses(seed=1)["size"]
    table = houses().with_columns(a=a, b=a + pl.col("age") * 2)
    model = store.train(table, features="a,b,size", auto=False)
    assert store.read(model, "effects")["effects"][-1]["feature"] == "size"
    html = view(store, f"models/{model['id']}")
    assert re.findall(r'data-feature="(\w+)"', html)[0] == "size"


def test_the_list_is_paged(store):
    ids = [store.train(LINE)["id"] for _ in range(PAGE_SIZE + 1)]
    pages = [view(store, "models", page=page) for page in (1, 2)]
    listed = [re.findall(r'checkbox" value="(\w+)', html) for html in pages]
    assert listed == [ids[:0:-1], [ids[-1], ids[0]]]


def test_a_price_below_zero_is_explained(store):
    model = store.train(houses(), features="size")
    assert "no negative price" in unescape(view(store, f"models/{model['id']}/quote", size=-1e6))


def test_only_our_own_files_may_run(store):
    policy = store.get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert {source for rule in policy.split("; ") for source in rule.split()[1:]} == {
        "'none'",
        "'self'",
    }


def test_a_number_that_is_nearly_always_blank_has_a_page(store):
    table = pl.DataFrame({"x": [1, 2, *[None] * 49_998], "price": range(50_000)})
    assert "price from x" in view(store, f"models/{store.train(table)['id']}")
