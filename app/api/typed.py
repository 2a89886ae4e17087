"""The predict routes described with one model's own features, for clients and Swagger UI."""

from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from pydantic.json_schema import models_json_schema

from app.api.documentation import SWAGGER_OPTIONS, with_access
from app.api.models import ModelName, ModelOf
from app.api.problems import RESPONSES
from app.api.query import RESERVED, describe_options
from app.api.schemas import Batch, Prediction, Predictions
from pricefit.features.columns import Category, Date, Feature, iso_date
from pricefit.model.model import Model

router = APIRouter(prefix="/models", tags=["Models"])
REFERENCE = "#/components/schemas/{model}"
MOST_LISTED_LEVELS = 200


@router.get("/{id}/openapi.json")
def read_schema(name: ModelName, model: ModelOf, request: Request) -> dict[str, Any]:
    """The predict routes, typed with this model's features. `/models/{id}/docs` shows it."""
    return with_access(_schema(name, model)) | {"servers": [{"url": _root(request) or "/"}]}


@router.get("/{id}/docs", include_in_schema=False)
def read_docs(name: ModelName, _: ModelOf, request: Request) -> Response:
    assets = f"{_root(request)}/docs-assets"
    return get_swagger_ui_html(
        openapi_url=f"{_root(request)}/models/{name}/openapi.json",
        title="pricefit",
        swagger_js_url=f"{assets}/swagger-ui-bundle.js",
        swagger_css_url=f"{assets}/swagger-ui.css",
        swagger_favicon_url=f"{assets}/favicon.png",
        swagger_ui_parameters=SWAGGER_OPTIONS,
    )


def _root(request: Request) -> str:
    return request.scope.get("root_path", "")


def _schema(name: str, model: Model) -> dict[str, Any]:
    features = {feature.name: _typed(feature) for feature in model.line.features}
    kinds = [(kind, "validation") for kind in (Batch, Prediction, Predictions)]
    schemas = models_json_schema(kinds, ref_template=REFERENCE)[1]["$defs"]  # type: ignore[arg-type]
    nullable = {key: {"anyOf": [typed, {"type": "null"}]} for key, typed in features.items()}
    schemas["Row"] = {"type": "object", "properties": nullable, "additionalProperties": False}
    batch = schemas["Batch"]
    del batch["examples"]
    batch["properties"]["rows"]["items"] = _json("Row")["application/json"]["schema"]
    batch["properties"]["model_id"] = {"type": "string", "enum": [name], "default": name}
    batch["required"].append("model_id")

    query = [
        {"name": key, "in": "query", "schema": features[key]}
        for key in features
        if key not in RESERVED
    ]
    one = {
        "operationId": "predict",
        "summary": "One price. Give the features that you know.",
        "parameters": query + describe_options("interval_level", "explain"),
        "responses": _responses("Prediction"),
    }
    many = {
        "operationId": "predict_batch",
        "summary": "A price for each row.",
        "requestBody": {"required": True, "content": _json("Batch")},
        "responses": _responses("Predictions"),
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": f"pricefit model {name}", "version": model.summary.id},
        "paths": {f"/models/{name}/predict": {"get": one}, "/predict": {"post": many}},
        "components": {"schemas": schemas},
    }


def _typed(feature: Feature) -> dict[str, Any]:
    if isinstance(feature, Category):
        levels = [level for level in (*feature.levels, *feature.pooled) if level]
        listed = 0 < len(levels) <= MOST_LISTED_LEVELS and not feature.phrases
        return {"type": "string"} | ({"enum": levels} if listed else {"examples": levels[:5]})
    if isinstance(feature, Date):
        about = f"Default: {iso_date(feature.highest)}, the last date in training."
        return {"type": "string", "format": "date", "description": about}
    return {
        "type": "number",
        "description": f"In training: {feature.lowest:g} to {feature.highest:g}.",
    }


def _json(schema: str) -> dict[str, Any]:
    return {"application/json": {"schema": {"$ref": REFERENCE.format(model=schema)}}}


def _responses(schema: str) -> dict[str, Any]:
    errors = {str(status): response for status, response in RESPONSES.items()}
    return {"200": {"description": "Priced", "content": _json(schema)}} | errors
