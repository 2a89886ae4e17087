"""Routes for whoever runs the service."""

from functools import partial
from types import SimpleNamespace

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from app.api.dependencies import ServiceOf
from app.api.openapi import CSV
from app.service.example import EXAMPLE_NAME, example_csv
from pricefit import __version__

router = APIRouter(tags=["Service"])


@router.get("/health")
async def health() -> dict[str, str]:
    """The process is alive."""
    return {"status": "ok", "version": __version__}


@router.get("/ready")
def ready(service: ServiceOf) -> dict[str, str]:
    """The store can be reached."""
    service.registry.refresh()
    return {"status": "ready"}


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(request: Request, service: ServiceOf) -> Response:
    """Prometheus metrics, summed over the workers."""
    aliases = service.registry.last_known().aliases
    collector = SimpleNamespace(collect=partial(request.state.metrics.collect, aliases))
    return Response(generate_latest(collector), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/example.csv", response_class=Response, responses=CSV)
def example() -> Response:
    """A synthetic table of house sales to try things on. No row is a real sale."""
    headers = {"Content-Disposition": f'attachment; filename="{EXAMPLE_NAME}"'}
    return Response(example_csv(), headers=headers, media_type="text/csv")
