"""Routes that take a table of past sales."""

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.api.bodies import ServiceOf, describe_form, upload
from app.api.responses import as_json, created
from app.model.summary import Summary
from app.training.inspection import Inspection, inspect
from app.training.options import TrainOptions

router = APIRouter(tags=["Train"])
FORM = describe_form(TrainOptions)


@router.post("/train", status_code=201, response_model=Summary, openapi_extra=FORM)
async def train(request: Request, service: ServiceOf) -> Response:
    """Fit a line to a table of past sales, and store it. Only `file` is needed."""
    async with upload(request, TrainOptions) as (file, options):
        model = await run_in_threadpool(service.train, file, options)
    return created(request, model.summary)


@router.post("/inspect", response_model=Inspection, openapi_extra=FORM)
async def inspect_file(request: Request, service: ServiceOf) -> Response:
    """Say how `/train` would read the file. Nothing is stored."""
    async with upload(request, TrainOptions) as (file, options):
        return as_json(
            await run_in_threadpool(lambda: inspect(service.open(file, options), options))
        )
