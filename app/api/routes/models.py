"""Routes about stored models."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.api.bodies import limited, located, upload
from app.api.dependencies import ModelName, ModelOf, RuntimeOf, ServiceOf
from app.api.openapi import describe_body, describe_form, reference
from app.api.schemas import Coefficients, Effects
from app.service import tasks
from app.store.search import matching
from pricefit.model.coefficients import USUAL_CONFIDENCE, coefficient_table
from pricefit.model.document import Document
from pricefit.model.evaluation import Evaluation
from pricefit.model.summary import History, ModelPage, PriceIndex, Summary
from pricefit.options.pricing import SEARCH, SINCE, UNTIL, EvaluationOptions

router = APIRouter(prefix="/models", tags=["Models"])
MOST_DOCUMENT_BYTES = 1 << 28
IMPORT_BODY = describe_body(reference("Document"))
Confidence = Annotated[float, Query(gt=0, lt=1, description="Of `lower` and `upper`.")]


@router.get("")
def list_models(
    service: ServiceOf,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    offset: Annotated[int, Query(ge=0, lt=2**31)] = 0,
    q: Annotated[str | None, Query(max_length=200, description=SEARCH)] = None,
    since: Annotated[str | None, Query(description=SINCE)] = None,
    until: Annotated[str | None, Query(description=UNTIL)] = None,
) -> ModelPage:
    """The models, newest first."""
    return service.store.page(limit, offset, matching(q, since, until))


@router.post("/import", status_code=201, response_model=Summary, openapi_extra=IMPORT_BODY)
async def import_model(request: Request, service: ServiceOf) -> Response:
    """Store an exported model, under a new id."""
    body = await limited(request, MOST_DOCUMENT_BYTES).body()
    model = await run_in_threadpool(service.import_model, body)
    return located(request, f"/models/{model.summary.id}", model.summary, 201)


@router.get("/{id}")
def read_model(model: ModelOf) -> Summary:
    """The model's features, theta, metrics, options and warnings."""
    return model.summary


@router.delete("/{id}", status_code=204)
def delete_model(name: ModelName, service: ServiceOf) -> None:
    """Remove the model for good. Refused while an alias points at it."""
    service.delete(name)


@router.get("/{id}/history")
def read_history(model: ModelOf) -> History:
    """The cost at each step of descent."""
    return model.history


@router.get("/{id}/coefficients")
def read_coefficients(model: ModelOf, level: Confidence = USUAL_CONFIDENCE) -> Coefficients:
    """Each term's weight, standard error, p-value and confidence interval."""
    return Coefficients(coefficients=coefficient_table(model.line, model.moments, level))


@router.get("/{id}/effects")
def read_effects(model: ModelOf) -> Effects:
    """Each feature's curve or levels, the strongest feature first."""
    return Effects(effects=model.effects)


@router.get("/{id}/index")
def read_index(model: ModelOf) -> PriceIndex:
    """The price of a like-for-like item in each period, for a model with a date."""
    return model.index


@router.get("/{id}/export")
def export_model(model: ModelOf) -> Document:
    """The whole model as one document, for `/models/import`."""
    return model.to_document()


@router.post("/{id}/evaluate", openapi_extra=describe_form(EvaluationOptions))
async def evaluate_model(
    model: ModelOf, request: Request, service: ServiceOf, runtime: RuntimeOf
) -> Evaluation:
    """The model's errors on a file whose prices are known."""
    async with upload(request, EvaluationOptions, runtime.files) as (file, options):
        against = await run_in_threadpool(service.named, options.against)
        return await runtime.files.submit(partial(tasks.evaluate, file, options, model, against))
