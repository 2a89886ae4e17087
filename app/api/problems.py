"""Every error becomes an RFC 9457 problem, here and nowhere else."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Match

from app.api.schemas import invalid_request
from app.logs import as_user_error
from pricefit.errors import (
    ConflictError,
    ExhaustedError,
    ForbiddenError,
    InvalidInputError,
    NotFoundError,
    PricefitError,
    TooLargeError,
    UnavailableError,
    clip,
)

MEDIA_TYPE = "application/problem+json"
STATUSES: dict[type[PricefitError], int] = {
    ForbiddenError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    TooLargeError: 413,
    InvalidInputError: 422,
    UnavailableError: 503,
    ExhaustedError: 507,
}
LONGEST_DETAIL = 4000


class Problem(BaseModel):
    title: str
    status: int
    code: str = Field(description="Stable, for programs.")
    detail: str = Field(description="What is at fault, and what to do.")


# Every route may answer with a problem. Naming 422 keeps FastAPI from describing its own.
CONTENT = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
RESPONSES: dict[int | str, dict[str, Any]] = {
    422: {"description": "Bad input", "content": CONTENT},
    "default": {"description": "Any other error", "content": CONTENT},
}


def problem(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    title = HTTPStatus(status).phrase
    body = Problem(title=title, status=status, code=code, detail=clip(detail, LONGEST_DETAIL))
    return Response(body.model_dump_json(), status, headers, MEDIA_TYPE)


def as_problem(error: Exception, **log_fields: Any) -> Response:
    match error:
        case RequestValidationError():
            error = invalid_request(error.errors())
        case ClientDisconnect():
            return problem(400, "incomplete_request", "The connection closed too early.")
        case HTTPException(status_code=status):
            detail = f"{error.detail}. The routes are described at /docs."
            return problem(status, HTTPStatus(status).name.lower(), detail, error.headers)
    error = as_user_error(error, **log_fields)
    headers = {"Retry-After": "2"} if isinstance(error, UnavailableError) else None
    return problem(STATUSES.get(type(error), 500), error.code, error.detail, headers)


async def _handle(request: Request, error: Exception) -> Response:
    response = as_problem(error, request_id=request.scope["request_id"].decode())
    if response.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
        response.headers["Allow"] = ", ".join(_allowed_methods(request)) or "GET, HEAD"
    return response


def _allowed_methods(request: Request) -> list[str]:
    """Starlette names only those of the first route that has the path."""
    routes = request.app.routes
    scopes = (
        {**request.scope, "method": method} for method in ("GET", "HEAD", "POST", "PUT", "DELETE")
    )
    return [
        scope["method"]
        for scope in scopes
        if any(route.matches(scope)[0] == Match.FULL for route in routes)
    ]


HANDLERS = dict.fromkeys([PricefitError, RequestValidationError, HTTPException, Exception], _handle)
