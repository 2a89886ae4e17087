"""Routes that answer with prices."""

from asyncio import wrap_future
from collections.abc import Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO, Annotated

from fastapi import APIRouter, Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from app.api.bodies import describe_body, describe_form, limited, parse_json, upload
from app.api.dependencies import RuntimeOf, ServiceOf
from app.api.query import describe_options, read_query
from app.api.responses import as_json
from app.api.schemas import Batch, Prediction, Predictions
from app.service import tasks
from app.service.background.pool import Task
from app.service.predictions import predict_many, predict_one
from app.service.service import Service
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


def _predict(service: Service, request: Request, model_in_path: str | None) -> Response:
    name, options, features = read_query(request.scope["query_string"], model_in_path)
    choice = service.registry.choose(name)
    return as_json(predict_one(choice, features, options.interval_level, options.explain))


@router.get(
    "/predict",
    response_model=Prediction,
    openapi_extra={
        "parameters": [FEATURES, *describe_options("model_id", "interval_level", "explain")]
    },
)
def predict(request: Request, service: ServiceOf) -> Response:
    """One price, with its interval."""
    return _predict(service, request, None)


@router.get(
    "/models/{id}/predict",
    response_model=Prediction,
    openapi_extra={"parameters": [FEATURES, *describe_options("interval_level", "explain")]},
)
def predict_with_model(
    name: Annotated[str, Path(alias="id")], request: Request, service: ServiceOf
) -> Response:
    """One price from this model."""
    return _predict(service, request, name)


@router.post(
    "/predict",
    response_model=Predictions,
    openapi_extra=describe_body("application/json", Batch.model_json_schema()),
)
async def predict_batch(request: Request, service: ServiceOf) -> Response:
    """A price for each row."""
    body = await limited(request, MOST_BATCH_BYTES).body()

    def answer() -> Response:
        batch = parse_json(Batch, body)
        choice = service.registry.choose(batch.model_id or None)
        return as_json(predict_many(choice, batch.rows, batch.interval_level, batch.explain))

    return await run_in_threadpool(answer)


@router.post(
    "/predict/file",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
    openapi_extra=describe_form(PricingOptions),
)
async def predict_file(request: Request, service: ServiceOf, runtime: RuntimeOf) -> Response:
    """The file as CSV, with `prediction`, `lower`, `upper` and `note` after its own columns."""
    runtime.files.require_room()
    with ExitStack() as unless_sent:
        out = unless_sent.enter_context(TemporaryFile())
        async with upload(request, PricingOptions) as (file, options):
            choice = await run_in_threadpool(service.registry.choose, options.model_id)
            limit = service.settings.max_upload_bytes
            task = Task(tasks.price_file, [file, out], choice, options, limit)
        await wrap_future(runtime.files.submit(task))
        unless_sent.pop_all()
    headers = {
        "Content-Disposition": 'attachment; filename="priced.csv"',
        "Content-Length": str(out.seek(0, 2)),
        "X-Model-Id": choice.model.summary.id,
    }
    return StreamingResponse(_pieces(out), headers=headers, media_type="text/csv")


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while piece := file.read(PIECE_BYTES):
            yield piece
