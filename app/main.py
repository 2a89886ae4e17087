"""Wire the application together. `uvicorn app.main:app` serves it."""

import gc
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline
from starlette.types import ASGIApp

from app import memory, web
from app.api import aliases, models, operations, predictions, problems, training, typed
from app.api.access import Access
from app.api.documentation import DESCRIPTION, SWAGGER_OPTIONS, with_access
from app.api.gate import Gate
from app.api.metrics import Metrics
from app.api.shortcut import PredictShortcut
from app.service.background.runtime import Runtime
from app.service.service import Service
from app.settings import Settings
from pricefit import __version__


def create_app(settings: Settings) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, object]]:
        # uvicorn's own access log would record each query.
        logging.getLogger("uvicorn.access").disabled = True
        with closing(Service(settings)) as service, closing(Runtime(service)) as runtime:
            access, metrics = Access(settings), Metrics(runtime.seat)
            # What is loaded by now lives for ever, and need not be searched for garbage again.
            gc.freeze()
            gc.set_threshold(50_000)
            memory.keep_freed()
            yield {"service": service, "runtime": runtime, "access": access, "metrics": metrics}

    app = FastAPIOffline(
        title="pricefit",
        version=__version__,
        description=DESCRIPTION,
        lifespan=lifespan,
        root_path=settings.root_path,
        redirect_slashes=False,
        redoc_url=None,
        # It would export each query.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        static_url="/docs-assets",
        responses=problems.RESPONSES,
        separate_input_output_schemas=False,
        generate_unique_id_function=lambda route: route.name,
        swagger_ui_parameters=SWAGGER_OPTIONS,
    )
    for routes in (training, predictions, models, typed, aliases, operations):
        app.include_router(routes.router)
    web.install(app)
    generate = app.openapi
    app.openapi = lambda: with_access(generate())  # type: ignore[method-assign]
    problems.install(app)

    # Outside FastAPI's own layers, which `add_middleware` would put first.
    routed = app.build_middleware_stack
    app.build_middleware_stack = lambda: _outer_layers(routed(), settings)  # type: ignore[method-assign]
    return app


def _outer_layers(routed: ASGIApp, settings: Settings) -> ASGIApp:
    gate = Gate(PredictShortcut(routed), settings)
    if not settings.cors_origins:
        return gate
    return CORSMiddleware(
        gate,
        allow_origins=[origin.rstrip("/") for origin in settings.cors_origins],
        allow_methods=["*"],
        allow_headers=["*"],
        expose_headers=["Location", "Retry-After", "X-Model-Id", "X-Request-Id"],
    )


app = create_app(Settings())
