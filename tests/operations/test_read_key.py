"""The read key gets prices and aggregate figures, and nothing that names or shows one sale."""

import re

import numpy as np
import polars as pl
import pytest

from app.api import read_key
from pricefit.model import redaction
from pricefit.model.summary import Summary
from pricefit.options.pricing import PricingOptions
from tests.operations.test_disks import VERSION_1
from tests.operations.test_jobs import once, start
from tests.samples import houses, with_buyers
from tests.servers import Server, problem, warnings

SECRET = re.compile("example.org|secretword|" + redaction.HIDDEN, re.IGNORECASE)
HOUSE = {"size": 2000}
KEYS = {"api_key": "full", "read_key": "read"}
PAGES = ["/models", "/ui/models", "/ui/models/{id}", "/ui/models/{id}/quote?size=2000"]
PAGES += ["/ui/compare?a={id}&b={id}", "/ui/succession", "/ui/train", "/aliases", "/metrics"]


def named_houses():
    """Names whose words matter to the price. `secretword` is in four rows."""
    random = np.random.default_rng(0)
    makes = random.choice(["Alder", "Birch", "Cedar", "Dogwood"], 600)
    names = [f"{make} lane {at % 150}" for at, make in enumerate(makes)]
    names[:4] = [f"secretword house {at}" for at in range(4)]
    premium = 90_000 * (makes == "Birch") + 400_000 * (np.arange(600) < 4)
    return houses(600).with_columns(name=pl.Series(names), price=pl.col("price") + premium)


BUYERS = {"categorical": "buyer"}
MODELS = {
    "pooled": (with_buyers(), BUYERS | {"auto": False}),
    "each its own term": (with_buyers(), BUYERS | {"auto": False, "min_level_rows": 1}),
    "automatic": (with_buyers(), BUYERS | {"auto": True}),
    "words": (named_houses(), {"auto": True}),
    "small, with a rare reference": (with_buyers()[40:100], BUYERS | {"penalty": "ridge"}),
    "redundant terms": (
        with_buyers().with_columns(payer=pl.col("buyer").str.replace("200", "201")),
        {"categorical": ["buyer", "payer"], "auto": False, "min_level_rows": 1},
    ),
    "weighted": (
        with_buyers()[:100].with_columns(w=pl.col("buyer").str.contains("person50") * 99 + 1),
        BUYERS | {"weight": "w", "auto": False},
    ),
    "quoted in a warning and an option": (
        with_buyers().with_columns(age=pl.Series(["a@example.org", *map(str, range(599))])),
        {
            "where": "buyer!=person50@example.org",
            "exclude": "buyer",
            "numeric": "age",
            "auto": False,
        },
    ),
}


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    (folder / "models_store").mkdir()
    (folder / "models_store/models.db").write_bytes(VERSION_1)
    with (
        Server(folder, **KEYS) as server,
        server.client("full") as full,
        server.client("read") as read,
    ):
        yield full, read
    assert '"fault"' not in server.log.read_text()


def everything(api, model):
    """All that the key is answered about the model, by any GET route of the schema or the page."""
    paths = api.get("/openapi.json").json()["paths"]
    routes = [path for path in paths if "get" in paths[path] and path.startswith("/models/")]
    answers = [api.get(path.format(id=model["id"])) for path in routes + PAGES]
    assert {answer.status_code for answer in answers} <= {200, 403, 422}
    return "".join(answer.text for answer in answers)


@pytest.mark.parametrize("kind", MODELS)
def test_no_route_shows_it_a_rare_level_or_word(keys, kind):
    full, read = keys
    table, options = MODELS[kind]
    model = full.train(table, **options)
    assert SECRET.search(everything(full, model))
    assert not SECRET.findall(everything(read, model))
    assert read.get(f"/ui/models/{model['id']}").status_code == 200
    assert read.get("/models?limit=1").json()["models"] == [read.read(model)]
    assert read.read(model)["metrics"] == model["metrics"]
    assert warnings(read.read(model)).keys() == warnings(model).keys()
    row = table.drop("price").row(50, named=True)
    assert read.ask(model, **row, explain=True) == full.ask(model, **row, explain=True)


def test_it_gets_no_comparable_by_any_route(keys):
    full, read = keys
    model = full.train(with_buyers(), label="buyer")
    query = {"model_id": model["id"], "comparables": 5}
    asks = [
        lambda api: api.get("/predict", params=query | {"size": 2000}),
        lambda api: api.get(f"/models/{model['id']}/predict?size=2000&compar%61bles=5"),
        lambda api: api.post("/predict", json=query | {"rows": [{"size": 2000}]}),
        # Large enough for a child process.
        lambda api: api.post(
            "/predict", json=query | {"rows": [{"city": "x" * 20_000}, HOUSE] * 7}
        ),
        lambda api: api.get(f"/models/{model['id']}/sales"),
    ]
    for ask in asks:
        assert SECRET.search(ask(full).text)
        assert problem(ask(read), 403)["code"] == "read_only_key"
    assert not SECRET.findall(everything(read, model))
    page = read.get(f"/ui/models/{model['id']}/quote", params=HOUSE | {"comparables": 5})
    assert not SECRET.findall(page.text)


def test_a_matched_name_is_quoted_only_if_it_is_common(keys):
    full, read = keys
    model = full.train(named_houses(), auto=True, min_level_rows=1)
    names = ["secretwerd house 1", "house 1", "Dogwoad lane 999"]
    rows = [{"size": 2000, "name": name} for name in names]
    said = [warnings(answer)["level_matched"] for answer in read.ask_many(model, rows)]
    assert "'dogwood lane 999'" in said.pop()
    said += [read.ask(model, **row) for row in rows] + read.price_file(
        model, pl.DataFrame(rows)
    ).rows()
    assert not SECRET.findall(str(said))


def test_ordered_levels_are_counted_too(keys):
    full, read = keys
    grades = ["low"] * 28 + ["secretword"] * 4 + ["high"] * 28
    table = houses(60).with_columns(grade=pl.Series(grades))
    model = full.train(table, order="grade:low<secretword<high")
    assert read.read(model)["features"][-1]["levels"] == ["low", "high"]
    assert not SECRET.findall(everything(read, model))


def test_five_rows_are_enough_and_four_are_not(keys):
    full, read = keys
    towns = ["Usual"] * 51 + ["Five"] * 5 + ["Four"] * 4
    model = full.train(houses(60).with_columns(city=pl.Series(towns)))
    seen = read.read(model)
    assert seen["features"][-1]["levels"] == ["Usual", "Five"]
    del model["theta"]["weights"]["city=Four"]
    assert seen["theta"] == model["theta"]
    assert read.read(model, "history")["theta"] is None
    coefficients = full.read(model, "coefficients")["coefficients"]
    assert read.read(model, "coefficients")["coefficients"] == coefficients[:-1]
    effects = {each["feature"]: each for each in read.read(model, "effects")["effects"]}
    assert effects["city"]["values"] == ["Usual", "Five"]


def test_the_first_version_s_models_keep_their_common_levels_and_their_prices(keys):
    full, read = keys
    first = full.get("/models?limit=1000").json()["models"][::-1][0]
    for model in full.get("/aliases").json()["aliases"]:
        model = full.read({"id": model["model_id"]})
        seen = read.read(model)
        assert seen["theta"]["weights"].items() <= model["theta"]["weights"].items()
        assert redaction.HIDDEN not in everything(read, model)
    assert read.read(first)["features"] == first["features"]


def test_it_gets_no_export_no_chart_point_and_no_cell_in_a_job_s_error(keys):
    full, read = keys
    model = full.train(houses().select("size", "price"))
    refusal = problem(read.get(f"/models/{model['id']}/export"), 403)
    assert "PRICEFIT_READ_KEY_SEES_SALES" in refusal["detail"]
    for page in (f"/ui/models/{model['id']}", f"/ui/compare?a={model['id']}&b={model['id']}"):
        assert 'class="rows"' in full.get(page).text
        assert 'class="rows"' not in read.get(page).text
    job = start(full, with_buyers(), target="buyer")
    assert SECRET.search(once(full, job, "status", "failed")["error"]["detail"])
    for path in (job, "/jobs"):
        assert not SECRET.search(read.get(path).raise_for_status().text)


def test_with_the_setting_it_reads_everything_and_still_changes_nothing(tmp_path):
    with (
        Server(tmp_path, **KEYS, read_key_sees_sales="true") as server,
        server.client("full") as full,
        server.client("read") as read,
    ):
        model = full.train(with_buyers(), **BUYERS, auto=False)
        assert read.read(model, "export") == full.read(model, "export")
        assert read.read(model) == model
        problem(read.delete(f"/models/{model['id']}"), 403)


def test_what_is_not_listed_is_refused(keys):
    class WithSomethingNew(PricingOptions):
        nearest: int = 0

    problem(keys[1].get("/models/plain/something-new"), 403)
    read_key.check_options({"sees_sales": False}, WithSomethingNew(nearest=0, delimiter=";"))
    with pytest.raises(read_key.ForbiddenError, match="nearest needs the full key"):
        read_key.check_options({"sees_sales": False}, WithSomethingNew(nearest=5))


def test_every_field_of_a_summary_is_either_safe_or_redacted():
    redacted = {"features", "dropped", "theta", "options", "warnings"}
    assert Summary.model_fields.keys() == redaction.SAFE_FIELDS | redacted
