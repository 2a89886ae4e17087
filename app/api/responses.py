"""JSON responses that skip FastAPI's second validation of what is already valid."""

from typing import Any

import orjson
from fastapi import Request, Response
from pydantic import BaseModel

from app.model.summary import Summary


def as_json(body: BaseModel | dict[str, Any], status: int = 200) -> Response:
    content = body.model_dump_json() if isinstance(body, BaseModel) else orjson.dumps(body)
    return Response(content, status, media_type="application/json")


def created(request: Request, summary: Summary) -> Response:
    response = as_json(summary, 201)
    response.headers["Location"] = f"{request.scope.get('root_path', '')}/models/{summary.id}"
    return response
