"""Routes that answer with prices."""

from functools import partial

import orjson
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from app.api.bodies import limited, parse_json, upload
from app.api.dependencies import ModelName, Output, RuntimeOf, ServiceOf
from app.api.openapi import CSV, describe_body, describe_form, describe_options
from app.api.query import read_query
from app.api.schemas import Batch, Prediction, Predictions
from app.service import tasks
from app.service.predictions import predict_many, predict_one
from pricefit.model.answers import Answer
from pricefit.options.pricing import PricingOptions

router = APIRouter(tags=["Predict"])
MOST_BATCH_BYTES = 1 << 26
PIECE_BYTES = 1 << 20

FEATURES = {
    "name": "features",
    "in": "query",
    "description": "Each feature is a query parameter of its own, as in `?size=3000`. "
    "Give those you know.",
    "style": "form",
    "explode": True,
    "schema": {"type": "object", "additionalProperties": {"type": ["number", "string"]}},
    "example": {"size": 3000},
}


def _json(answer: Answer) -> Response:
    """Not validated against the response model, which would take longer than pricing."""
    return Response(orjson.dumps(answer), media_type="application/json")


@router.get(
    "/predict",
    response_model=Prediction,
    openapi_extra={
        "parameters": [FEATURES, *describe_options("model_id", "interval_level", "explain")]
    },
)
def predict(request: Request, service: ServiceOf) -> Response:
    """One price, with its interval."""
    query = request.scope["query_string"]
    name, options, features = read_query(query, request.path_params.get("id"))
    choice = service.registry.choose(name)
    return _json(predict_one(choice, features, options.interval_level, options.explain))


@router.get(
    "/models/{id}/predict",
    response_model=Prediction,
    openapi_extra={"parameters": [FEATURES, *describe_options("interval_level", "explain")]},
)
def predict_with_model(_: ModelName, request: Request, service: ServiceOf) -> Response:
    """One price from this model."""
    return predict(request, service)


@router.post(
    "/predict",
    response_model=Predictions,
    openapi_extra=describe_body(Batch.model_json_schema()),
)
async def predict_batch(request: Request, service: ServiceOf) -> Response:
    """A price for each row."""
    body = await limited(request, MOST_BATCH_BYTES).body()

    def answer() -> Response:
        batch = parse_json(Batch, body)
        choice = service.registry.choose(batch.model_id or None)
        return _json(predict_many(choice, batch.rows, batch.interval_level, batch.explain))

    return await run_in_threadpool(answer)


@router.post(
    "/predict/file",
    response_class=StreamingResponse,
    responses=CSV,
    openapi_extra=describe_form(PricingOptions),
)
async def predict_file(
    request: Request, service: ServiceOf, runtime: RuntimeOf, out: Output
) -> Response:
    """The file as CSV, with `prediction`, `lower`, `upper` and `note` after its own columns."""
    async with upload(request, PricingOptions, runtime.files) as (file, options):
        choice = await run_in_threadpool(service.registry.choose, options.model_id)
        await runtime.files.submit(partial(tasks.price, file, options, choice, out))
    headers = {
        "Content-Disposition": 'attachment; filename="priced.csv"',
        "Content-Length": str(out.seek(0, 2)),
        "X-Model-Id": choice.model.summary.id,
    }
    out.seek(0)
    pieces = iter(partial(out.read, PIECE_BYTES), b"")
    return StreamingResponse(pieces, headers=headers, media_type="text/csv")
