"""Wire the application together. `uvicorn app.main:app` serves it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from fastapi import FastAPI
from fastapi.responses import RedirectResponse
from fastapi_offline import FastAPIOffline

from app import __version__
from app.api import models, operations, predictions, problems, training
from app.api.shortcut import PredictShortcut
from app.service.service import Service
from app.settings import Settings

DESCRIPTION = """Upload past sales to **POST /train**, then ask **GET /predict** for a price.
To try it, download the [synthetic example table](example.csv)."""


def create_app(settings: Settings) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Service]]:
        with closing(Service(settings)) as service:
            yield {"service": service}

    app = FastAPIOffline(
        title="pricefit",
        version=__version__,
        description=DESCRIPTION,
        lifespan=lifespan,
        redoc_url=None,
        responses=problems.RESPONSES,
        separate_input_output_schemas=False,
        generate_unique_id_function=lambda route: route.name,
        # Without this, Swagger UI sends the schema's address to an outside validator.
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True},
    )
    for routes in (training, predictions, models, operations):
        app.include_router(routes.router)
    app.add_api_route("/", lambda: RedirectResponse("docs"), include_in_schema=False)
    problems.install(app)
    app.add_middleware(PredictShortcut)
    return app


app = create_app(Settings())
