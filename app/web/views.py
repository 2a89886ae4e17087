"""The page's views, as fragments of HTML. They change nothing: actions go to the JSON routes."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from app.api.bodies import unless_abandoned, upload
from app.api.dependencies import ModelName, ModelOf, RuntimeOf, ServiceOf, ViewerOf
from app.service import tasks
from app.store.models import DEFAULT_ALIAS
from app.web import whatif
from app.web.options import folded_options
from app.web.rendering import render
from app.web.review import column_rows
from pricefit.errors import InvalidInputError
from pricefit.model.model import Model
from pricefit.options.training import TrainOptions
from pricefit.presentation.charts import accuracy, descent, effects
from pricefit.presentation.terms import leading_terms

router = APIRouter(prefix="/ui", include_in_schema=False)
PAGE_SIZE = 20


@router.get("/train")
def training_form() -> Response:
    return render("train.html", options=folded_options())


@router.post("/review")
async def review_file(request: Request, runtime: RuntimeOf) -> Response:
    """A file that cannot be read is shown as an obstacle, not answered with an error."""
    try:
        async with upload(request, TrainOptions, runtime.files) as (file, options):
            task = runtime.files.submit(partial(tasks.inspect, file, options))
            inspection = await unless_abandoned(request, task)
    except InvalidInputError as error:
        return render("review.html", inspection=None, obstacle=error.detail)
    obstacle = inspection.obstacle.message if inspection.obstacle else ""
    rows = column_rows(inspection)
    return render("review.html", inspection=inspection, rows=rows, obstacle=obstacle)


@router.get("/succession")
def succession(service: ServiceOf, alias: str = "") -> Response:
    """What training a model, under that alias, would do to a bare /predict."""
    catalog = service.registry.refresh()
    replaced = not catalog.has_default or alias == DEFAULT_ALIAS
    return render("succession.html", catalog=catalog, replaced=replaced)


@router.get("/models")
def model_list(
    service: ServiceOf, viewer: ViewerOf, page: Annotated[int, Query(ge=1, le=10**6)] = 1
) -> Response:
    catalog = service.registry.refresh()
    pages = max(-(-len(catalog.ids) // PAGE_SIZE), 1)
    page = min(page, pages)
    summaries = viewer.page(PAGE_SIZE, (page - 1) * PAGE_SIZE).models
    return render("models.html", summaries=summaries, page=page, pages=pages, catalog=catalog)


@router.get("/compare")
def comparison(a: str, b: str, service: ServiceOf, viewer: ViewerOf) -> Response:
    models = [viewer.model(name) for name in (a, b)]
    plots = accuracy.side_by_side(models)
    return render("compare.html", models=models, plots=plots, catalog=service.registry.refresh())


@router.get("/models/{id}")
def model_page(model: ModelOf, request: Request, service: ServiceOf) -> Response:
    """The query fills in the what-if form."""
    return render(
        "model/page.html",
        catalog=service.registry.refresh(),
        fields=whatif.fields(model),
        accuracy=accuracy.plots(model),
        ranking=effects.ranking(model),
        effects=effects.pictures(model),
        descent=descent.plots(model),
        terms=leading_terms(model),
        summary=model.summary,
        **_quoted(service.registry.choose(model.summary.id).model, request),
    )


@router.get("/models/{id}/quote")
def quote(name: ModelName, request: Request, service: ServiceOf) -> Response:
    return render("model/quote.html", **_quoted(service.registry.choose(name).model, request))


def _quoted(model: Model, request: Request) -> dict[str, object]:
    """From the whole model, whatever the key, so this must not describe it."""
    asked = whatif.ask(model, request.query_params.multi_items())
    # Behind a proxy, only the browser knows the address that reaches this server.
    address = request.headers.get("x-page-address", str(request.base_url))
    with_key = "authorization" in request.headers
    return {
        "target": model.summary.target,
        "unit": model.line.target_format.unit,
        "quote": asked,
        "curl": whatif.curl_command(address, model.summary.id, asked.given, with_key=with_key),
    }
