"""What routes take from the running application."""

from collections.abc import AsyncIterator
from tempfile import TemporaryFile
from typing import Annotated, BinaryIO

from fastapi import Depends, Path, Request

from app.service.background.runtime import Runtime
from app.service.service import Service
from pricefit.model.model import Model


async def _service(request: Request) -> Service:
    return request.state.service


async def _runtime(request: Request) -> Runtime:
    return request.state.runtime


ServiceOf = Annotated[Service, Depends(_service)]
RuntimeOf = Annotated[Runtime, Depends(_runtime)]
ModelName = Annotated[str, Path(alias="id", description="An alias, or an id or its start.")]


def _model(name: ModelName, service: ServiceOf) -> Model:
    return service.registry.choose(name).model


ModelOf = Annotated[Model, Depends(_model)]


async def _temporary_file() -> AsyncIterator[BinaryIO]:
    with TemporaryFile() as file:
        yield file


Output = Annotated[BinaryIO, Depends(_temporary_file)]
"""A temporary file that is closed when the response ends, however it ends."""
