"""What a model stores of its training rows, and what becomes of a document with damaged sales."""

from base64 import b64encode

import numpy as np
import orjson
import polars as pl
import pytest

from tests.samples import houses, monthly_sales, with_buyers
from tests.servers import problem

ROWS = 240


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (with_buyers(), {"label": "buyer"}),
        (houses().select("size", "price"), {"auto": False}),
        (houses(), {"auto": False, "alias": "rowless", "promote": "if_better"}),
    ],
    ids=["automatic", "one number", "judged"],
)
def test_keep_sales_false_stores_no_row(api, table, options):
    model = api.train(table, keep_sales=False, **options)
    for each in (model, api.train(table, like=model["id"])):
        document = api.get(f"/models/{each['id']}/export").content
        assert b"@example.org" not in document
        assert not any(orjson.dumps(price) in document for price in table["price"])
        assert orjson.loads(document)["sales"] is None
    assert api.post("/models/import", content=document).status_code == 201
    for page in (f"/ui/models/{model['id']}", f"/models/{model['id']}/report"):
        assert 'class="rows"' not in api.get(page).raise_for_status().text


def test_a_plain_line_does_not_claim_to_store_no_row(api):
    model = api.train(houses(), auto=False)
    assert api.read(model, "export")["plots"]["points"]
    assert model["options"]["keep_sales"] is None


@pytest.fixture(scope="module")
def document(api):
    table = pl.concat(monthly_sales([1, 1.1, 1.2, 1.3])).with_row_index("deed")
    return api.get(f"/models/{api.train(table, label='deed')['id']}/export").content


def filled(value, count=ROWS, dtype="<f8"):
    return b64encode(np.full(count, value, dtype).tobytes()).decode()


DAMAGE = {
    "no base64": ("sales.prices", "é!"),
    "too few prices": ("sales.prices", filled(1, ROWS - 1)),
    "prices that are no numbers": ("sales.prices", filled(np.nan)),
    "vast weights": ("sales.weights", filled(1e99)),
    "dates past the calendar": ("sales.numeric", filled(1e7, 2 * ROWS)),
    "codes past the levels": ("sales.codes", filled(9, dtype="<i4")),
    "no sales": ("sales", None),
    "no similarity": ("line.similarity", None),
    "too few scales": ("line.similarity.scales", [1]),
    "an unknown category": ("line.similarity.dimensions.categories", ["size"]),
    "a category many times": ("line.similarity.dimensions.categories", ["city"] * 100_000),
    "too little evidence": ("line.errors.evidence", [1]),
    "no covariates": ("line.errors.covariates", []),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_document_is_refused(api, document, damage):
    path, value = DAMAGE[damage]
    *parents, name = path.split(".")
    whole = part = orjson.loads(document)
    for key in parents:
        part = part[key]
    part[name] = value
    response = api.post("/models/import", content=orjson.dumps(whole))
    assert problem(response)["code"] == "invalid_document"
    assert len(response.content) < 600
