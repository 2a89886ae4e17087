"""Routes about stored models."""

from asyncio import wrap_future
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.api.bodies import describe_body, describe_form, limited, upload
from app.api.dependencies import RuntimeOf, ServiceOf
from app.api.responses import as_json, created
from app.api.schemas import Coefficients, Effects
from app.service import tasks
from app.service.background.pool import Task
from pricefit.model.coefficients import USUAL_CONFIDENCE, coefficient_table
from pricefit.model.document import Document
from pricefit.model.evaluation import Evaluation
from pricefit.model.model import Model
from pricefit.model.summary import History, ModelPage, Summary
from pricefit.options.pricing import EvaluationOptions

router = APIRouter(prefix="/models", tags=["Models"])
MOST_DOCUMENT_BYTES = 1 << 28


ModelName = Annotated[str, Path(alias="id", description="A model's id or alias.")]


def _model(name: ModelName, service: ServiceOf) -> Model:
    return service.registry.choose(name).model


ModelOf = Annotated[Model, Depends(_model)]


@router.get("", response_model=ModelPage)
def list_models(
    service: ServiceOf,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    offset: Annotated[int, Query(ge=0, lt=2**31)] = 0,
) -> Response:
    """The models, newest first."""
    return as_json(service.store.page(limit, offset))


@router.post(
    "/import",
    status_code=201,
    response_model=Summary,
    openapi_extra=describe_body("application/json", {"$ref": "#/components/schemas/Document"}),
)
async def import_model(request: Request, service: ServiceOf) -> Response:
    """Store an exported model, under a new id."""
    body = await limited(request, MOST_DOCUMENT_BYTES).body()
    model = await run_in_threadpool(service.import_model, body)
    return created(request, model.summary)


@router.get("/{id}", response_model=Summary)
def read_model(model: ModelOf) -> Response:
    """The model's features, theta, metrics, options and warnings."""
    return as_json(model.summary)


@router.delete("/{id}", status_code=204)
def delete_model(name: ModelName, service: ServiceOf) -> None:
    """Remove the model for good. Refused while an alias points at it."""
    service.delete(name)


@router.get("/{id}/history", response_model=History)
def read_history(model: ModelOf) -> Response:
    """The cost at each step of descent."""
    return as_json(model.history)


@router.get("/{id}/coefficients", response_model=Coefficients)
def read_coefficients(
    model: ModelOf,
    level: Annotated[
        float, Query(gt=0, lt=1, description="Of `lower` and `upper`.")
    ] = USUAL_CONFIDENCE,
) -> Response:
    """Each term's weight, standard error, p-value and confidence interval."""
    return as_json(Coefficients(coefficients=coefficient_table(model.line, model.moments, level)))


@router.get("/{id}/effects", response_model=Effects)
def read_effects(model: ModelOf) -> Response:
    """Each feature's curve or levels, the strongest feature first."""
    return as_json(Effects(effects=model.effects))


@router.get("/{id}/export", response_model=Document)
def export_model(model: ModelOf) -> Response:
    """The whole model as one document, for `/models/import`."""
    return as_json(model.to_document())


@router.post(
    "/{id}/evaluate", response_model=Evaluation, openapi_extra=describe_form(EvaluationOptions)
)
async def evaluate_model(
    model: ModelOf, request: Request, service: ServiceOf, runtime: RuntimeOf
) -> Response:
    """The model's errors on a file whose prices are known."""
    runtime.files.require_room()
    async with upload(request, EvaluationOptions) as (file, options):
        task = Task(tasks.evaluate_file, [file], model, options, service.settings.max_upload_bytes)
    return as_json(await wrap_future(runtime.files.submit(task)))
