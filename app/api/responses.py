"""JSON responses that skip FastAPI's second validation of what is already valid."""

from typing import Any

import orjson
from fastapi import Request, Response
from pydantic import BaseModel

from pricefit.model.summary import Summary


def as_json(body: BaseModel | dict[str, Any], status: int = 200) -> Response:
    content = body.model_dump_json() if isinstance(body, BaseModel) else orjson.dumps(body)
    return Response(content, status, media_type="application/json")


def located(request: Request, path: str, body: BaseModel, status: int) -> Response:
    response = as_json(body, status)
    response.headers["Location"] = request.scope.get("root_path", "") + path
    return response


def created(request: Request, summary: Summary) -> Response:
    return located(request, f"/models/{summary.id}", summary, 201)
