"""The predict routes described with one model's own features, for clients and Swagger UI."""

from fastapi import APIRouter, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html

from app.api import openapi
from app.api.dependencies import ModelName, ModelOf
from app.api.problems import Problem
from app.api.query import RESERVED
from app.api.schemas import Batch, Prediction, Predictions
from pricefit.errors import listing
from pricefit.features.columns import Category, Date, Feature, iso_date
from pricefit.model.redaction import offered_levels
from pricefit.options.pricing import QuoteOptions

router = APIRouter(prefix="/models", tags=["Models"])
MOST_LISTED_LEVELS = 200


@router.get("/{id}/openapi.json")
def read_schema(name: ModelName, model: ModelOf, request: Request) -> openapi.Schema:
    """The predict routes, typed with this model's features. `/models/{id}/docs` shows it."""
    features = {feature.name: _typed(feature) for feature in model.line.features}
    schemas = openapi.schemas_of(Batch, Prediction, Predictions, Problem)
    nullable = {key: {"anyOf": [typed, {"type": "null"}]} for key, typed in features.items()}
    schemas["Row"] = {"type": "object", "properties": nullable, "additionalProperties": False}
    batch = schemas["Batch"]
    del batch["examples"]
    batch["properties"]["rows"]["items"] = openapi.reference("Row")
    batch["properties"]["model_id"] = {"type": "string", "enum": [name], "default": name}
    batch["required"].append("model_id")

    paths = request.app.openapi()["paths"]
    query = [openapi.query_parameter(key, features[key]) for key in features if key not in RESERVED]
    query += openapi.describe_options(QuoteOptions)
    one = paths["/predict"]["get"] | {"parameters": query}
    many = paths["/predict"]["post"]
    return {
        "openapi": "3.1.0",
        "info": {"title": f"pricefit model {name}", "version": model.summary.id},
        "servers": [{"url": request.scope["root_path"] or "/"}],
        "paths": {f"/models/{name}/predict": {"get": one}, "/predict": {"post": many}},
        "components": request.app.openapi()["components"] | {"schemas": schemas},
    }


@router.get("/{id}/docs", include_in_schema=False)
def read_docs(name: ModelName, _: ModelOf, request: Request) -> Response:
    assets = f"{request.scope['root_path']}/docs-assets"
    return get_swagger_ui_html(
        openapi_url=f"{request.scope['root_path']}/models/{name}/openapi.json",
        title="pricefit",
        swagger_js_url=f"{assets}/swagger-ui-bundle.js",
        swagger_css_url=f"{assets}/swagger-ui.css",
        swagger_favicon_url=f"{assets}/favicon.png",
        swagger_ui_parameters=openapi.SWAGGER_OPTIONS,
    )


def _typed(feature: Feature) -> openapi.Schema:
    if isinstance(feature, Category):
        # Not an enum: a level that training never saw is accepted, with a warning.
        levels = offered_levels(feature)
        about = f"Such as: {listing(levels, MOST_LISTED_LEVELS)}." if levels else "Any text."
        return {"type": "string", "description": about}
    if isinstance(feature, Date):
        about = f"Default: {iso_date(feature.highest)}, the last date in training."
        return {"type": "string", "format": "date", "description": about}
    return {
        "type": "number",
        "description": f"In training: {feature.lowest:g} to {feature.highest:g}.",
    }
