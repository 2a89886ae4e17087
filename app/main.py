"""Wire the application together. `uvicorn app.main:app` serves it."""

import gc
import logging
import sys
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, closing

from fastapi import Depends, FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline
from starlette.types import ASGIApp

from app import memory, web
from app.api import problems
from app.api.access import Access
from app.api.metrics import Metrics
from app.api.middleware import RequestMiddleware
from app.api.openapi import DESCRIPTION, SWAGGER_OPTIONS, completed
from app.api.query import refuse_unknown_parameters
from app.api.routes import aliases, models, operations, predictions, training, typed
from app.api.shortcut import PredictShortcut
from app.logs import AccessLog
from app.service.background.runtime import Runtime
from app.service.service import Service
from app.settings import Settings
from pricefit import __version__


def create_api(settings: Settings) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, object]]:
        # uvicorn's own access log would record each query.
        logging.getLogger("uvicorn.access").disabled = True
        with closing(Service(settings)) as service:
            async with aclosing(Runtime(service)) as runtime:
                access, metrics = Access(settings), Metrics(runtime.slot.with_suffix(".json"))
                # The objects loaded so far live for ever, so the garbage collector can skip them.
                gc.freeze()
                gc.set_threshold(50_000)
                memory.keep_freed()
                # The event loop waits this long for the GIL, several times in each request.
                sys.setswitchinterval(0.001)
                with closing(metrics), closing(AccessLog()) as log:
                    state = {"service": service, "runtime": runtime, "access": access}
                    yield state | {"metrics": metrics, "access_log": log}

    api = FastAPIOffline(
        title="pricefit",
        version=__version__,
        description=DESCRIPTION,
        lifespan=lifespan,
        exception_handlers=problems.HANDLERS,
        redirect_slashes=False,
        redoc_url=None,
        # Telemetry would export each query.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        static_url="/docs-assets",
        responses=problems.RESPONSES,
        separate_input_output_schemas=False,
        generate_unique_id_function=lambda route: route.name,
        swagger_ui_parameters=SWAGGER_OPTIONS,
    )
    for routes in (training, predictions, models, typed, aliases):
        api.include_router(routes.router, dependencies=[Depends(refuse_unknown_parameters)])
    # Probes and scrapers add parameters of their own.
    api.include_router(operations.router)
    web.install(api)
    generate = api.openapi
    api.openapi = lambda: completed(generate())  # type: ignore[method-assign]
    return api


def create_app(settings: Settings) -> ASGIApp:
    """Our middleware wraps FastAPI, so that a prediction passes through none of FastAPI's own."""
    app = RequestMiddleware(PredictShortcut(create_api(settings)), settings)
    if not settings.cors_origins:
        return app
    return CORSMiddleware(
        app,
        allow_origins=[origin.rstrip("/") for origin in settings.cors_origins],
        allow_methods=["*"],
        allow_headers=["*"],
        expose_headers=["Location", "Retry-After", "X-Model-Id", "X-Request-Id"],
    )


app = create_app(Settings())
