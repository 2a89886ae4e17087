"""Routes that take a table of past sales, and those of the jobs that train on one."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from app.api.bodies import located, unless_abandoned, upload
from app.api.dependencies import RuntimeOf, ServiceOf, ViewerOf
from app.api.openapi import describe_form
from app.service import tasks
from app.store.jobs import Job, JobList
from pricefit.model.summary import Summary
from pricefit.options.training import TrainOptions
from pricefit.training.inspection import Inspection

router = APIRouter(tags=["Train"])
JobId = Annotated[str, Path(alias="id")]


class TrainForm(TrainOptions):
    background: bool = Field(False, description="Answer at once with a job to follow.")

    def options(self) -> TrainOptions:
        """The options that shape the model, with the unset ones still unset."""
        return TrainOptions(**self.model_dump(exclude_unset=True, exclude={"background"}))


FORM = describe_form(TrainForm)


@router.post(
    "/train",
    status_code=201,
    response_model=Summary,
    responses={202: {"model": Job, "description": "With `background=true`"}},
    openapi_extra=FORM,
)
async def train(request: Request, service: ServiceOf, runtime: RuntimeOf) -> Response:
    """Fit a line to a table of past sales, and store it. Only `file` is needed."""
    async with upload(request, TrainForm, runtime.trainings) as (files, form):
        options = await run_in_threadpool(service.with_inherited, form.options())
        live = await run_in_threadpool(service.model_to_beat, options)
        if form.background:
            job = await runtime.jobs.start(files, options, live)
            return located(request, f"/jobs/{job.id}", job, 202)
        task = runtime.trainings.submit(partial(tasks.train, files, options, live))
        model = await unless_abandoned(request, task)
    model = await run_in_threadpool(service.keep, model, form.alias)
    return located(request, f"/models/{model.summary.id}", model.summary, 201)


@router.post("/inspect", openapi_extra=FORM)
async def inspect_file(request: Request, service: ServiceOf, runtime: RuntimeOf) -> Inspection:
    """Say how `/train` would read the file. Nothing is stored."""
    async with upload(request, TrainForm, runtime.files) as (files, form):
        options = await run_in_threadpool(service.with_inherited, form.options())
        task = runtime.files.submit(partial(tasks.inspect, files, options))
        return await unless_abandoned(request, task)


@router.get("/jobs")
def list_jobs(
    runtime: RuntimeOf, viewer: ViewerOf, limit: Annotated[int, Query(ge=1, le=1000)] = 50
) -> JobList:
    """The background trainings of the last week, newest first."""
    return JobList(jobs=list(map(viewer.job, runtime.jobs.store.latest(limit).jobs)))


@router.get("/jobs/{id}")
def read_job(job_id: JobId, runtime: RuntimeOf, viewer: ViewerOf) -> Job:
    """How far a background training is; once it has succeeded, its model's id."""
    return viewer.job(runtime.jobs.store.get(job_id))


@router.delete("/jobs/{id}")
async def cancel_job(job_id: JobId, runtime: RuntimeOf) -> Job:
    """Stop the work. A cancelled job leaves no model."""
    return await runtime.jobs.cancel(job_id)
