"""What routes take from the running application."""

from typing import Annotated

from fastapi import Depends, Request

from app.service.background.runtime import Runtime
from app.service.service import Service


async def _service(request: Request) -> Service:
    return request.state.service


async def _runtime(request: Request) -> Runtime:
    return request.state.runtime


ServiceOf = Annotated[Service, Depends(_service)]
RuntimeOf = Annotated[Runtime, Depends(_runtime)]
