"""Routes that take a table of past sales, and those of the jobs that train on one."""

from asyncio import wrap_future
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from app.api.bodies import describe_form, upload
from app.api.dependencies import RuntimeOf, ServiceOf
from app.api.responses import as_json, created, located
from app.service import tasks
from app.service.background.pool import Task
from app.store.jobs import Job
from pricefit.model.summary import Summary
from pricefit.options.training import TrainOptions
from pricefit.training.inspection import Inspection

router = APIRouter(tags=["Train"])
JobId = Annotated[str, Path(alias="id")]


class TrainForm(TrainOptions):
    background: bool = Field(False, description="Answer at once with a job to follow.")

    def options(self) -> TrainOptions:
        """Those that shape the model, and which of them were set."""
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
    runtime.trainings.require_room()
    async with upload(request, TrainForm) as (file, form):
        task = Task(tasks.train_file, [file], form.options(), service.settings.max_upload_bytes)
    if form.background:
        job = await run_in_threadpool(runtime.jobs.start, task, form.alias)
        return located(request, f"/jobs/{job.id}", job, 202)
    model = await wrap_future(
        runtime.trainings.submit(task, partial(service.keep, alias=form.alias))
    )
    return created(request, model.summary)


@router.post("/inspect", response_model=Inspection, openapi_extra=FORM)
async def inspect_file(request: Request, service: ServiceOf, runtime: RuntimeOf) -> Response:
    """Say how `/train` would read the file. Nothing is stored."""
    runtime.files.require_room()
    async with upload(request, TrainForm) as (file, form):
        task = Task(tasks.inspect_file, [file], form.options(), service.settings.max_upload_bytes)
    return as_json(await wrap_future(runtime.files.submit(task)))


@router.get("/jobs/{id}")
def read_job(job_id: JobId, runtime: RuntimeOf) -> Job:
    """How far a background training is; once it has succeeded, its model's id."""
    return runtime.jobs.get(job_id)


@router.delete("/jobs/{id}")
def cancel_job(job_id: JobId, runtime: RuntimeOf) -> Job:
    """Stop the work. A cancelled job leaves no model."""
    return runtime.jobs.cancel(job_id)
