import base64
import sqlite3
from contextlib import closing

import orjson
import pytest
from pytest import approx

from tests.samples import houses
from tests.servers import Server, problem, warnings

HOUSES = houses()


def test_a_store_from_empty_through_a_restart(tmp_path):
    def answers(api, models):
        parts = ("", "history", "coefficients", "export")
        asked = [api.ask(model, size=2500, city="Côte", explain=True) for model in models]
        return asked + [api.read(model, part) for model in models for part in parts]

    with Server(tmp_path) as server:
        api = server.api
        assert problem(api.get("/predict?size=1"), 404)["code"] == "no_models"
        first = api.train(HOUSES)
        assert "newest_model" not in warnings(api.get("/predict?size=2000").json())
        second = api.train(HOUSES, log_target=True, penalty="lasso", degree=2)
        answer = api.get("/predict?size=2000").json()
        assert answer["model_id"] == second["id"]
        assert "newest_model" in warnings(answer)
        before = answers(api, [first, second])

    with closing(sqlite3.connect(tmp_path / "models_store/models.db")) as database:
        query = "select json_extract(summary, '$.theta.intercept'), format_version from models"
        assert database.execute(query).fetchone() == (approx(first["theta"]["intercept"]), 2)

    with Server(tmp_path, "--example") as server:
        api = server.api
        assert answers(api, [first, second]) == before
        assert api.get("/models").json() == {"models": [second, first], "total": 2}
        assert api.get("/models?limit=1&offset=1").json()["models"] == [first]
        assert api.get("/predict?size=2000").json()["model_id"] == second["id"]
        assert api.delete(f"/models/{second['id']}").status_code == 204
        assert api.get("/predict?size=2000").json()["model_id"] == first["id"]
        for path in ("", "/predict?size=1"):
            gone = problem(api.get(f"/models/{second['id']}{path}"), 404)
            assert gone["code"] == "model_not_found"


def test_the_example_answers_and_says_that_it_is_synthetic(tmp_path):
    with Server(tmp_path, "--example", max_upload_bytes=10_000) as server:
        answer = server.api.get("/predict?size=3000").json()
        assert 400_000 < answer["prediction"] < 520_000
        assert "synthetic_example" in warnings(answer)
        assert server.api.train(server.api.get("/example.csv").content)["synthetic"]
        assert not server.api.train(HOUSES.head(50))["synthetic"]
        too_large = problem(server.api.upload("/train", houses(1000)), 413)
        assert "10,000 bytes" in too_large["detail"]
        unannounced = server.api.post("/predict", content=iter([b" " * 6000] * 2))
        assert problem(unannounced, 413)["code"] == "too_large"


def test_unknown_routes_and_methods_are_problems_too(api):
    assert problem(api.get("/nothing"), 404)["code"] == "not_found"
    assert problem(api.put("/train"), 405)["code"] == "method_not_allowed"
    assert "limit" in problem(api.get("/models?limit=0"))["detail"]


@pytest.mark.parametrize(
    ("path", "allowed"),
    [
        ("/predict", {"GET", "POST"}),
        ("/models/a", {"GET", "DELETE"}),
        ("/aliases/a", {"PUT", "DELETE"}),
    ],
)
def test_a_405_lists_every_allowed_method(api, path, allowed):
    response = api.patch(path)
    problem(response, 405)
    assert set(response.headers["allow"].split(", ")) - {"HEAD"} == allowed


def test_an_unknown_query_parameter_is_refused(api):
    """This relies on FastAPI's `get_flat_params` and `route.dependant`, which are not public."""
    model = api.train(HOUSES)
    for response, says in [
        (api.get(f"/models/{model['id']}/export?format=sql"), "'format'"),
        (api.get(f"/models/{model['id']}?id=1"), "'id'"),
        (api.get("/models?limit=1&ofset=1"), "limit, offset"),
        (api.upload("/train?target=age", HOUSES), "in the body"),
    ]:
        assert problem(response)["code"] == "unknown_parameter"
        assert says in response.json()["detail"]
    assert api.get("/health?probe=1").is_success


def test_a_file_part_with_no_filename_is_a_file(api):
    table = houses(5000).write_csv().encode("utf-16")
    response = api.post("/train", files={"file": (None, table)}, data={"degree": 1})
    assert b"filename" not in response.request.read()
    assert response.json()["rows"] == 5000


def test_a_document_from_a_newer_format_says_to_upgrade(api):
    document = {"format": "pricefit-model", "format_version": 99, "something": "new"}
    assert "Upgrade" in problem(api.post("/models/import", json=document))["detail"]


@pytest.mark.parametrize("options", [{}, {"log_target": True, "penalty": "ridge", "degree": 2}])
def test_an_imported_model_answers_exactly_as_the_original(api, options):
    model = api.train(HOUSES, **options)
    response = api.post("/models/import", json=api.read(model, "export"))
    copy = response.json()
    assert response.status_code == 201
    assert copy["id"] != model["id"]
    rows = [*HOUSES.head(5).to_dicts(), {"size": 900}]
    assert api.ask_many(copy, rows, explain=True) == api.ask_many(model, rows, explain=True)
    assert api.read(copy, "coefficients") == api.read(model, "coefficients")


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["format_version"], 99),
        (["covariance"], "AAAA"),
        (["covariance"], base64.b64encode(b"\xff" * 120).decode()),
        (["line", "theta"], [1.0]),
        (["line", "theta", 1], 5.0),
        (["line", "theta", 1], None),
        (["line", "terms", 0, "degree"], 10**6),
        (["line", "rows"], 0),
        (["line", "rss"], -1),
        (["line", "features"], []),
        (["line", "features", 1, "name"], "size"),
        (["line", "features", 0, "type"], "__import__"),
        (["line", "error_quantiles"], [2.0, 1.0]),
        (["summary", "theta", "intercept"], 1.0),
        (["summary", "features", 0, "name"], "other"),
        (["summary", "target"], "city"),
        (["line", "log_target"], True),
        (["line", "term_means", 0], 1e308),
        (["plots", "points"], {"price": [], "estimate": [], "value": None}),
        (["plots", "points", "estimate"], [1.0]),
        (["history"], "x" * 100_000),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_damaged_document_is_refused(api, path, value):
    document = part = api.read(api.train(HOUSES), "export")
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    response = api.post("/models/import", content=orjson.dumps(document))
    assert problem(response)["code"] == "invalid_document"
    assert len(response.content) < 600
