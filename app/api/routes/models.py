"""Routes about stored models."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, StreamingResponse

from app.api.bodies import download, json_response, located, save_body, unless_abandoned, upload
from app.api.dependencies import (
    DiskFile,
    ModelName,
    ModelOf,
    RuntimeOf,
    ServiceOf,
    ViewerOf,
)
from app.api.openapi import CSV, describe_body, describe_form, reference
from app.api.read_key import require_sales
from app.api.schemas import Coefficients, Effects
from app.service import tasks
from app.store.search import matching
from pricefit.model.covariance.coefficients import USUAL_CONFIDENCE
from pricefit.model.document import Document
from pricefit.model.evaluation import Evaluation
from pricefit.model.redaction import visible_coefficients
from pricefit.model.summary import History, ModelPage, PriceIndex, Summary
from pricefit.options.pricing import REPORT_BY, SEARCH, SINCE, UNTIL, EvaluationOptions
from pricefit.presentation.report import POLICY

router = APIRouter(prefix="/models", tags=["Models"])
MOST_DOCUMENT_BYTES = 1 << 28
IMPORT_BODY = describe_body(reference("Document"))
Confidence = Annotated[float, Query(gt=0, lt=1, description="Of `lower` and `upper`.")]


@router.get("")
def list_models(
    viewer: ViewerOf,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    offset: Annotated[int, Query(ge=0, lt=2**31)] = 0,
    q: Annotated[str | None, Query(max_length=200, description=SEARCH)] = None,
    since: Annotated[str | None, Query(description=SINCE)] = None,
    until: Annotated[str | None, Query(description=UNTIL)] = None,
) -> ModelPage:
    """The models, newest first."""
    return viewer.page(limit, offset, matching(q, since, until))


@router.post("/import", status_code=201, response_model=Summary, openapi_extra=IMPORT_BODY)
async def import_model(
    request: Request, service: ServiceOf, runtime: RuntimeOf, body: DiskFile
) -> Response:
    """Store an exported model, under a new id."""
    runtime.files.require_room()
    await save_body(request, MOST_DOCUMENT_BYTES, body)
    model = await unless_abandoned(request, runtime.files.submit(partial(tasks.read_model, body)))
    await run_in_threadpool(service.keep_imported, model)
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
    return Coefficients(coefficients=visible_coefficients(model, level))


@router.get("/{id}/effects")
def read_effects(model: ModelOf) -> Effects:
    """Each feature's curve or levels, the strongest feature first."""
    return Effects(effects=model.effects)


@router.get("/{id}/index")
def read_index(model: ModelOf) -> PriceIndex:
    """The price of a like-for-like item in each period, for a model with a date."""
    return model.index


@router.get("/{id}/sales", response_class=StreamingResponse, responses=CSV)
async def read_sales(
    model: ModelOf, request: Request, runtime: RuntimeOf, out: DiskFile
) -> Response:
    """The kept sales as CSV, each with its held-out `estimate` and `ratio` to the price."""
    await unless_abandoned(request, runtime.files.submit(partial(tasks.write_sales, model, out)))
    return download(out, "text/csv", {"Content-Disposition": 'attachment; filename="sales.csv"'})


@router.get("/{id}/report", response_class=HTMLResponse)
def read_report(
    model: ModelOf,
    request: Request,
    by: Annotated[list[str], Query(default_factory=list, max_length=20, description=REPORT_BY)],
) -> Response:
    """One HTML file for a reviewer, which prints well."""
    if by:
        require_sales(request.scope, "by")
    return HTMLResponse(model.report(by=by), headers={"Content-Security-Policy": POLICY})


@router.get("/{id}/export", response_model=Document)
async def export_model(model: ModelOf, request: Request, runtime: RuntimeOf) -> Response:
    """The whole model as one document, for `/models/import`."""
    task = runtime.batches.submit(partial(tasks.export, model))
    return json_response(await unless_abandoned(request, task))


@router.post("/{id}/evaluate", openapi_extra=describe_form(EvaluationOptions))
async def evaluate_model(
    name: ModelName, request: Request, service: ServiceOf, runtime: RuntimeOf
) -> Evaluation:
    """The model's errors on a file whose prices are known."""
    model = (await run_in_threadpool(service.registry.choose, name)).model
    async with upload(request, EvaluationOptions, runtime.files) as (files, options):
        against = await run_in_threadpool(service.named, options.against)
        task = runtime.files.submit(partial(tasks.evaluate, files, options, model, against))
        return await unless_abandoned(request, task)
