"""Routes that answer with prices."""

from functools import partial

import orjson
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from app.api.batches import PricedBatch, parse_batch, price_batch, price_in_child
from app.api.bodies import download, json_response, limited, unless_abandoned, upload
from app.api.dependencies import DiskFile, ModelName, RuntimeOf, ServiceOf
from app.api.openapi import CSV, describe_body, describe_form, describe_options, reference
from app.api.query import read_query
from app.api.read_key import check_options
from app.api.schemas import Prediction, Predictions, QueryOptions
from app.service import tasks
from app.service.predictions import predict_each, tally_of
from app.store.registry import Choice
from pricefit.model.answers import only
from pricefit.options.pricing import PricingOptions, QuoteOptions

router = APIRouter(tags=["Predict"])
MOST_BATCH_BYTES = 1 << 26
# Up to both of these, a batch is priced in the server's process, sooner than a child would start.
SMALL_BYTES, SMALL_CELLS = 1 << 17, 50_000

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


@router.get(
    "/predict",
    response_model=Prediction,
    openapi_extra={"parameters": [FEATURES, *describe_options(QueryOptions)]},
)
def predict(request: Request, service: ServiceOf) -> Response:
    """One price, with its interval."""
    name, options, features = read_query(request.scope, request.path_params.get("id"))
    choice = service.registry.choose(name)
    answers = predict_each(choice, [features], options)
    request.state.metrics.count(choice.model.summary.id, tally_of(answers))
    return json_response(orjson.dumps(only(answers)))


@router.get(
    "/models/{id}/predict",
    response_model=Prediction,
    openapi_extra={"parameters": [FEATURES, *describe_options(QuoteOptions)]},
)
def predict_with_model(_: ModelName, request: Request, service: ServiceOf) -> Response:
    """One price from this model."""
    return predict(request, service)


@router.post(
    "/predict", response_model=Predictions, openapi_extra=describe_body(reference("Batch"))
)
async def predict_batch(request: Request, service: ServiceOf, runtime: RuntimeOf) -> Response:
    """A price for each row."""

    def choose(options: QueryOptions) -> Choice:
        check_options(request.scope, options)
        return service.registry.choose(options.model_id or None)

    def price_if_small() -> PricedBatch | None:
        choice = choose(batch := parse_batch(body))
        cells = len(batch.rows) * choice.model.work_per_row(batch)
        return price_batch(batch, choice) if cells <= SMALL_CELLS else None

    def choose_for_child(options: QueryOptions, held_id: str | None) -> object:
        model, notices = choose(options)
        return None if model.summary.id == held_id else model, notices

    body = await limited(request, MOST_BATCH_BYTES).body()
    priced = await run_in_threadpool(price_if_small) if len(body) <= SMALL_BYTES else None
    if not priced:
        task = runtime.batches.submit(partial(price_in_child, body), responder=choose_for_child)
        priced = await unless_abandoned(request, task)
    request.state.metrics.count(priced.model_id, priced.tally)
    return json_response(priced.json)


@router.post(
    "/predict/file",
    response_class=StreamingResponse,
    responses=CSV,
    openapi_extra=describe_form(PricingOptions),
)
async def predict_file(
    request: Request, service: ServiceOf, runtime: RuntimeOf, out: DiskFile
) -> Response:
    """The file as CSV, with `prediction`, `lower`, `upper` and `note` after its own columns."""
    async with upload(request, PricingOptions, runtime.files) as (files, options):
        choice = await run_in_threadpool(service.registry.choose, options.model_id)
        task = runtime.files.submit(partial(tasks.price, files, options, choice, out))
        priced = await unless_abandoned(request, task)
    request.state.metrics.count(choice.model.summary.id, priced.tally)
    headers = {
        "Content-Disposition": 'attachment; filename="priced.csv"',
        "X-Model-Id": choice.model.summary.id,
    }
    return download(out, "text/csv", headers)
