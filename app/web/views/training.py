"""Views of the training form."""

from functools import partial

from fastapi import APIRouter, Request, Response

from app.api.bodies import unless_abandoned, upload
from app.api.dependencies import ModelOf, RuntimeOf
from app.service import tasks
from app.web.options import Preset, folded_options, preset
from app.web.overview import OverviewOf
from app.web.rendering import render
from app.web.review import ReviewForm, review
from pricefit.errors import InvalidInputError
from pricefit.options.training import TrainOptions
from pricefit.training.inspection import Inspection

router = APIRouter()


@router.get("/train")
def training_form(store: OverviewOf) -> Response:
    return render("train/page.html", options=folded_options(), store=store)


@router.post("/review")
async def review_file(request: Request, runtime: RuntimeOf) -> Response:
    """A file that cannot be read is shown as an obstacle, not answered with an error."""

    async def inspect(files: tasks.Uploads, options: TrainOptions) -> Inspection:
        task = runtime.files.submit(partial(tasks.inspect, files, options))
        return await unless_abandoned(request, task)

    try:
        async with upload(request, ReviewForm, runtime.files) as (files, form):
            found = await review(form, partial(inspect, files))
    except InvalidInputError as error:
        return render("train/review.html", review=None, obstacle=error.detail)
    return render("train/review.html", review=found, obstacle=found.obstacle)


@router.get("/succession")
def succession(store: OverviewOf, alias: str = "", promote: str = "") -> Response:
    """What training a model, with those options, would do to a bare /predict."""
    return render("train/succession.html", store=store, alias=alias, promote=promote)


@router.get("/models/{id}/preset")
def training_preset(model: ModelOf) -> Preset:
    return preset(model)
