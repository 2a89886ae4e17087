"""Answer the commonest request ahead of FastAPI's router, which costs more than a prediction.

It calls what the routes call. Whatever it cannot answer at once, from memory and without an
error, goes on to them.
"""

import re

import orjson
from starlette.types import ASGIApp, Receive, Scope, Send

from app.api.query import read_query
from app.errors import PricefitError
from app.model.pricing import WouldBlockError
from app.service.predictions import predict_one

PREDICT_PATH = re.compile(r"(?:/models/([^/]+))?/predict")
JSON = (b"content-type", b"application/json")


class PredictShortcut:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = _answer(scope) if scope.get("method") == "GET" else None
        if body is None:
            await self._app(scope, receive, send)
            return
        headers = [JSON, (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": body})


def _answer(scope: Scope) -> bytes | None:
    path = PREDICT_PATH.fullmatch(scope["path"].removeprefix(scope.get("root_path", "")))
    if path is None:
        return None
    try:
        name, options, features = read_query(scope["query_string"], path[1])
        choice = scope["state"]["service"].registry.in_memory(name)
        if choice is None:
            return None
        level, explain = options.interval_level, options.explain
        answer = predict_one(choice, features, level, explain, may_block=False)
    except (PricefitError, WouldBlockError):
        return None
    scope["shortcut"] = "/models/{id}/predict" if path[1] else "/predict"
    return orjson.dumps(answer)
