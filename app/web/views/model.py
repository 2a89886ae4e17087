"""Views of one model."""

from functools import partial

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.api.bodies import download, unless_abandoned, upload
from app.api.dependencies import DiskFile, ModelName, ModelOf, RuntimeOf, ServiceOf, ViewerOf
from app.service import tasks
from app.web import comparables, whatif
from app.web.comparison import leaks
from app.web.overview import OverviewOf
from app.web.rendering import render
from pricefit.model.model import Model
from pricefit.options.pricing import PricingOptions
from pricefit.presentation.charts import accuracy, descent, effects, index
from pricefit.presentation.report import groupings
from pricefit.presentation.terms import leading_terms

router = APIRouter(prefix="/models/{id}")


@router.get("")
def model_page(model: ModelOf, request: Request, service: ServiceOf, store: OverviewOf) -> Response:
    """The query fills in the what-if form."""
    given, ignored = whatif.read_link(model, request.query_params.multi_items())
    whole, periods = service.registry.choose(model.summary.id).model, model.plots.index
    return render(
        "model/page.html",
        store=store,
        fields=whatif.fields(model, given),
        ignored=ignored,
        has_sales=bool(model.sales),
        accuracy=accuracy.plots(model),
        ranking=effects.ranking(model),
        effects=effects.pictures(model),
        effect_count=len(model.effects),
        index=index.plot(periods) if len(periods) > 1 else None,
        descent=descent.plots(model),
        is_logged=model.line.log_target,
        terms=leading_terms(model),
        summary=model.summary,
        **_quoted(whole, given, request, with_sales=store.viewer.sees_sales),
    )


@router.get("/quote")
def quote(name: ModelName, request: Request, service: ServiceOf, viewer: ViewerOf) -> Response:
    model = service.registry.choose(name).model
    given = {name: value for name, value in request.query_params.items() if value.strip()}
    quoted = _quoted(model, given, request, with_sales=viewer.sees_sales)
    return render("model/quote.html", **quoted)


@router.post("/priced")
async def priced_file(
    name: ModelName, request: Request, service: ServiceOf, runtime: RuntimeOf, out: DiskFile
) -> Response:
    """The CSV that /predict/file gives, and after it the HTML that says what became of the rows."""
    async with upload(request, PricingOptions, runtime.files) as (files, options):
        choice = await run_in_threadpool(service.registry.choose, name)
        task = runtime.files.submit(partial(tasks.price, files, options, choice, out))
        priced = await unless_abandoned(request, task)
    request.state.metrics.count(choice.model.summary.id, priced.tally)
    length = out.seek(0, 2)
    out.write(render("model/priced.html", priced=priced).body)
    return download(out, "application/octet-stream", {"X-File-Length": str(length)})


@router.get("/groups")
def errors_by_group(model: ModelOf, by: str) -> Response:
    return render("model/groups.html", grouping=groupings(model, [by])[0])


def _quoted(
    model: Model, given: dict[str, str], request: Request, *, with_sales: bool
) -> dict[str, object]:
    """From the whole model, whatever the key, so this must not describe it."""
    asked = whatif.ask(model, given, comparables.SHOWN if with_sales and model.sales else 0)
    # Behind a proxy, only the browser knows the address that reaches this server.
    address = request.headers.get("x-page-address", str(request.base_url))
    with_key = "authorization" in request.headers
    return {
        "target": model.summary.target,
        "unit": model.line.target_format.unit,
        "feature_count": len(model.line.features),
        "is_leaky": leaks(model.summary),
        "quote": asked,
        "comparables": comparables.side_by_side(model, asked),
        "curl": whatif.curl_command(address, model.summary.id, given, with_key=with_key),
    }
