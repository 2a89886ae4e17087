"""The page's views, as fragments of HTML. They change nothing: actions go to the JSON routes."""

from asyncio import wrap_future
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Query, Request, Response

from app.api.bodies import upload
from app.api.dependencies import RuntimeOf, ServiceOf
from app.api.models import ModelOf
from app.service import tasks
from app.service.background.pool import Task
from app.service.service import Service
from app.store.registry import DEFAULT_ALIAS, resolve
from app.web import whatif
from app.web.charts import accuracy, descent, effects
from app.web.options import folded_options
from app.web.rendering import render
from app.web.review import column_rows
from app.web.terms import leading_terms
from pricefit.errors import InvalidInputError
from pricefit.model.model import Model
from pricefit.options.training import TrainOptions

router = APIRouter(prefix="/ui", include_in_schema=False)
PAGE_SIZE = 20


class Standing(NamedTuple):
    """Which model answers a bare /predict, whether an alias holds it there, and all aliases."""

    answering: str | None
    pinned: bool
    aliases: dict[str, str]

    @classmethod
    def of(cls, service: Service) -> Standing:
        catalog = service.registry.refresh()
        return cls(resolve(catalog, None), DEFAULT_ALIAS in catalog.aliases, catalog.aliases)

    def names(self, model_id: str) -> list[str]:
        return [name for name, named in self.aliases.items() if named == model_id]


@router.get("/train")
def training_form() -> Response:
    return render("train.html", options=folded_options())


@router.post("/review")
async def review_file(request: Request, service: ServiceOf, runtime: RuntimeOf) -> Response:
    """A file that cannot be read is a finding like any other."""
    runtime.files.require_room()
    try:
        async with upload(request, TrainOptions) as (file, options):
            task = Task(tasks.inspect_file, [file], options, service.settings.max_upload_bytes)
        inspection = await wrap_future(runtime.files.submit(task))
    except InvalidInputError as error:
        return render("review.html", inspection=None, obstacle=error.detail)
    obstacle = inspection.obstacle.message if inspection.obstacle else ""
    rows = column_rows(inspection)
    return render("review.html", inspection=inspection, rows=rows, obstacle=obstacle)


@router.get("/succession")
def succession(service: ServiceOf, alias: str = "") -> Response:
    """What training a model, under that alias, would do to a bare /predict."""
    standing = Standing.of(service)
    replaced = not standing.pinned or alias == DEFAULT_ALIAS
    return render("succession.html", standing=standing, replaced=replaced)


@router.get("/models")
def model_list(service: ServiceOf, page: Annotated[int, Query(ge=1, le=10**6)] = 1) -> Response:
    standing = Standing.of(service)
    pages = max(-(-len(service.registry.refresh().ids) // PAGE_SIZE), 1)
    page = min(page, pages)
    summaries = service.store.page(PAGE_SIZE, (page - 1) * PAGE_SIZE).models
    return render("models.html", summaries=summaries, page=page, pages=pages, standing=standing)


@router.get("/compare")
def comparison(a: str, b: str, service: ServiceOf) -> Response:
    models = [service.registry.choose(name).model for name in (a, b)]
    plots = accuracy.side_by_side(models)
    return render("compare.html", models=models, plots=plots, standing=Standing.of(service))


@router.get("/models/{id}")
def model_page(model: ModelOf, request: Request, service: ServiceOf) -> Response:
    """The query fills in the what-if form."""
    return render(
        "model/page.html",
        standing=Standing.of(service),
        fields=whatif.fields(model),
        accuracy=accuracy.plots(model),
        ranking=effects.ranking(model),
        effects=effects.pictures(model),
        descent=descent.plots(model),
        terms=leading_terms(model),
        **_quoted(model, request),
    )


@router.get("/models/{id}/quote")
def quote(model: ModelOf, request: Request) -> Response:
    return render("model/quote.html", **_quoted(model, request))


def _quoted(model: Model, request: Request) -> dict[str, object]:
    asked = whatif.ask(model, request.query_params.multi_items())
    # Behind a proxy, only the browser knows the address that reaches this server.
    address = request.headers.get("x-page-address", str(request.base_url))
    with_key = "authorization" in request.headers
    return {
        "summary": model.summary,
        "unit": model.line.target_format.unit,
        "quote": asked,
        "curl": whatif.curl_command(address, model.summary.id, asked.given, with_key=with_key),
    }
