"""Routes for whoever runs the service."""

from fastapi import APIRouter, Response

from app import __version__
from app.service.example import example_table

router = APIRouter(tags=["Service"])


@router.get("/health")
async def health() -> dict[str, str]:
    """The process is alive."""
    return {"status": "ok", "version": __version__}


@router.get(
    "/example.csv",
    response_class=Response,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
)
def example() -> Response:
    """A synthetic table of house sales to try things on. No row is a real sale."""
    headers = {"Content-Disposition": 'attachment; filename="synthetic_houses.csv"'}
    return Response(example_table().read(), headers=headers, media_type="text/csv")
