"""Views of the stored models together: the list, aliases, and what a change would do."""

from functools import partial
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.api.bodies import unless_abandoned, upload
from app.api.dependencies import ModelName, RuntimeOf, ServiceOf
from app.service import tasks
from app.store.models import DEFAULT_ALIAS
from app.store.search import matching
from app.web.comparison import differing_options, why_incomparable
from app.web.overview import OverviewOf
from app.web.rendering import render
from pricefit.options.pricing import EvaluationOptions
from pricefit.presentation.charts import accuracy

router = APIRouter()
PAGE_SIZE = 20
MOST_MOVES = 30


@router.get("/revision")
def revision(service: ServiceOf) -> int:
    """Changes whenever a model or an alias does, so that an open page can tell it is stale."""
    return service.registry.refresh().revision


@router.get("/models")
def model_list(
    store: OverviewOf,
    q: Annotated[str, Query(max_length=200)] = "",
    page: Annotated[int, Query(ge=1, le=10**6)] = 1,
    tick: Annotated[tuple[str, ...], Query()] = (),
) -> Response:
    """The address holds the list's whole state, so Back returns to it."""
    where = matching(q, None, None)
    found = store.viewer.page(PAGE_SIZE, (page - 1) * PAGE_SIZE, where)
    pages = max(-(-found.total // PAGE_SIZE), 1)
    if page > pages:
        return model_list(store, q, pages, tick)
    summaries = sorted(found.models, key=lambda each: each.id != store.live)
    if store.live and not where:
        live = store.summary(store.live)
        summaries = [*filter(None, [live]), *(x for x in summaries if x.id != store.live)]
    ticked = [each for each in dict.fromkeys(tick) if each in store.catalog.ids][-2:]

    def address(page: int) -> str:
        state = {"q": q or (), "page": page if page > 1 else (), "tick": ticked}
        return f"models?{urlencode(state, doseq=True)}".removesuffix("?")

    listed = {"summaries": summaries, "total": found.total, "ticked": ticked, "q": q}
    return render("list.html", store=store, page=page, pages=pages, address=address, **listed)


@router.get("/aliases/{name}")
def alias_history(name: str, store: OverviewOf) -> Response:
    return render("alias.html", store=store, alias=name, moves=store.history(name), most=MOST_MOVES)


@router.get("/models/{id}/standing")
def standing(model_id: ModelName, store: OverviewOf) -> Response:
    return render("standing.html", store=store, model_id=model_id)


@router.get("/confirm/{change}")
def confirmation(
    change: Literal["promote", "rollback", "unalias", "delete"],
    store: OverviewOf,
    model: str = "",
    alias: str = DEFAULT_ALIAS,
) -> Response:
    """What the change would do to the store as it is now, or why it cannot be made."""
    return render("confirm.html", change=change, store=store, model_id=model, alias=alias)


@router.get("/compare")
def comparison(a: str, b: str, store: OverviewOf) -> Response:
    models = [store.viewer.model(name) for name in (a, b)]
    summaries = [model.summary for model in models]
    return render(
        "compare.html",
        store=store,
        summaries=summaries,
        incomparable=why_incomparable(*summaries),
        settings=differing_options(*summaries),
        plots=accuracy.side_by_side(models),
    )


@router.post("/models/{id}/verdict")
async def verdict(
    name: ModelName, request: Request, service: ServiceOf, runtime: RuntimeOf
) -> Response:
    """This model against another, on the sales in a file."""
    model = (await run_in_threadpool(service.registry.choose, name)).model
    async with upload(request, EvaluationOptions, runtime.files) as (files, options):
        other = await run_in_threadpool(service.named, options.against or name)
        task = runtime.files.submit(partial(tasks.evaluate, files, options, model, other))
        found = await unless_abandoned(request, task)
    assert other
    return render("verdict.html", found=found, summaries=[model.summary, other.summary])
