"""The counts of quotes at /metrics, and what the read key is refused of a model's sales."""

import re

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.samples import houses
from tests.servers import ROOT, Server, eventually, problem

ROWS = [{"size": 2000, "city": "Oslo"}, {"size": 90_000}, {"size": "large"}, {"size": 2000}]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    keys = {"api_key": "full", "read_key": "read"}
    with Server(tmp_path_factory.mktemp("drift"), "--workers", "2", **keys) as running:
        yield running


def counts(api):
    return {
        (each.labels["alias"], each.labels["model_id"], each.labels.get("reason")): each.value
        for family in text_string_to_metric_families(api.get("/metrics").text)
        for each in family.samples
        if "alias" in each.labels
    }


def test_quotes_are_counted_for_each_aliased_model(server):
    def expected(model, *figures):
        reasons = None, "unseen_level", "outside_range", "no_price"
        return {("live", model["id"], x): n for x, n in zip(reasons, figures, strict=True)}

    with server.client("full") as api:
        other, model = (
            api.train(houses(), auto=False),
            api.train(houses(), auto=False, alias="live"),
        )
        assert counts(api) == expected(model, 0, 0, 0, 0)
        for row in ROWS * 2:
            api.get("/models/live/predict", params=row)
        api.ask_many(model, ROWS)
        api.ask_many(model, ROWS * 5000)  # in a child process
        api.price_file(model, "size,city\n2000,Oslo\n90000,\nlarge,\n2000,\n")
        api.ask(other, size=2000)
        eventually(lambda: counts(api) == expected(model, 4 * 5004, 5004, 5004, 5004), 10)
        api.put("/aliases/live", json={"model_id": other["id"]})
        eventually(lambda: counts(api) == expected(other, 1, 0, 0, 0), 10)
        documented = set(
            re.findall(r"pricefit_\w+_total", (ROOT / "docs/replacing.md").read_text())
        )
        assert len(documented) == 2
        assert all(f"\n{name}{{" in api.get("/metrics").text for name in documented)


def test_the_read_key_sees_no_sale(server):
    table = houses().with_columns(
        city=houses()["city"].scatter([0, 1, 2], ["Hamlet", "Hamlet", "Secret"])
    )
    with server.client("full") as full, server.client("read") as api:
        model = full.train(table, auto=True, where="city!=Secret")
        path, chosen = f"/models/{model['id']}", {"model_id": model["id"], "comparables": 1}
        problem(api.get(f"{path}/sales"), 403)
        problem(api.get(f"{path}/report?by=city"), 403)
        problem(api.get("/predict", params=chosen | {"size": 900}), 403)
        problem(api.post("/predict", json=chosen | {"rows": [{"size": 900}]}), 403)
        problem(api.upload("/predict/file", table, **chosen), 403)
        assert "baseline" in api.price_file(model, table, explain=True)
        for private in ("Hamlet", "Secret", 'class="rows"', "<h3>By "):
            assert private in full.get(f"{path}/report").text
            assert private not in api.get(f"{path}/report").raise_for_status().text
