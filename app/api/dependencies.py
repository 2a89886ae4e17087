"""What routes take from the running application."""

from collections.abc import AsyncIterator
from contextlib import suppress
from tempfile import TemporaryFile
from typing import Annotated, BinaryIO

from fastapi import Depends, Path, Request

from app.api.read_key import Viewer
from app.service.background.runtime import Runtime
from app.service.service import Service
from pricefit.model.model import Model


async def _service(request: Request) -> Service:
    return request.state.service


async def _runtime(request: Request) -> Runtime:
    return request.state.runtime


async def _viewer(request: Request) -> Viewer:
    return Viewer(request)


ServiceOf = Annotated[Service, Depends(_service)]
RuntimeOf = Annotated[Runtime, Depends(_runtime)]
ViewerOf = Annotated[Viewer, Depends(_viewer)]
ModelName = Annotated[str, Path(alias="id", description="An alias, or an id or its start.")]


def _model(name: ModelName, viewer: ViewerOf) -> Model:
    return viewer.model(name)


ModelOf = Annotated[Model, Depends(_model)]
"""The model to describe, which is redacted for the read key. Prices come from the registry."""


async def _temporary_file() -> AsyncIterator[BinaryIO]:
    # Closing flushes, which fails again if the disk was full.
    file = TemporaryFile()  # noqa: SIM115
    try:
        yield file
    finally:
        with suppress(OSError):
            file.close()


DiskFile = Annotated[BinaryIO, Depends(_temporary_file)]
"""An unnamed file that is closed when the response ends, however it ends."""
