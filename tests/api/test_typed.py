import jsonschema_rs
from pytest import approx

from tests.api.test_swagger import execute
from tests.browser import open_page
from tests.samples import houses


def test_the_schema_types_each_feature_and_describes_the_answers(api):
    model = api.train(houses().rename({"rooms": "explain"}), alias="typed")
    schema = api.get("/models/typed/openapi.json").json()
    parameters = schema["paths"]["/models/typed/predict"]["get"]["parameters"]
    types = {each["name"]: each["schema"] for each in parameters}
    assert [each["name"] for each in parameters] == [
        "size",
        "age",
        "city",
        "interval_level",
        "explain",
        "comparables",
    ]
    assert types["size"]["type"] == "number"
    assert types["city"] == {"type": "string", "description": "Such as: Austin, Boise, Côte."}

    def is_valid(name, value):
        return jsonschema_rs.is_valid(schema | {"$ref": f"#/components/schemas/{name}"}, value)

    batch = {"model_id": "typed", "rows": [{"size": 900, "explain": 2, "age": None}]}
    assert is_valid("Batch", batch)
    assert not is_valid("Batch", batch | {"rows": [{"size": "large"}]})
    assert is_valid("Predictions", api.post("/predict", json=batch).json())
    assert is_valid("Prediction", api.ask(model, size=900, explain=True))


def test_it_can_be_tried_in_swagger_ui(server):
    model = server.api.train(houses())
    with open_page(server) as page:
        page.goto(f"/models/{model['id']}/docs")
        answer = execute(
            page, "predict", lambda block: block.get_by_placeholder("size").fill("3000")
        )
    assert answer["prediction"] == approx(server.api.ask(model, size=3000)["prediction"])
