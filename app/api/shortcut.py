"""Answer the commonest request ahead of FastAPI's router, which costs more than a prediction.

Requests that arrive within a few turns of the event loop are priced together, since thirty rows
cost little more than one. The loop never sleeps in between, so a lone request is not held up.
Whatever cannot be answered from memory and without an error goes on to the routes, which call
the same code.
"""

import asyncio
import re
from contextlib import suppress
from typing import Any

import orjson
from starlette.types import ASGIApp, Receive, Scope, Send

from app.api.metrics import Metrics
from app.api.query import Pairs, read_query
from app.service.predictions import predict_each, tally_of
from app.store.registry import Registry
from pricefit.errors import PricefitError
from pricefit.options.pricing import QuoteOptions

PREDICT_PATH = re.compile(r"(?:/models/([^/]+))?/predict")
JSON = (b"content-type", b"application/json")
# A request takes a few turns of the event loop to get from its socket to here.
TURNS_TO_ARRIVE, MOST_TURNS = 3, 16

# The model asked for, and the options.
BatchKey = tuple[str | None, QuoteOptions]
Reply = asyncio.Future[bytes | None]


class PredictShortcut:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._waiting: dict[BatchKey, list[tuple[Pairs, Reply]]] = {}
        self._quiet_turns = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reply = self._enqueue(scope) if scope.get("method") == "GET" else None
        if (body := None if reply is None else await reply) is None:
            await self._app(scope, receive, send)
            return
        headers = [JSON, (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    def _enqueue(self, scope: Scope) -> Reply | None:
        path = PREDICT_PATH.fullmatch(scope["path"], len(scope.get("root_path", "")))
        if path is None:
            return None
        try:
            name, options, features = read_query(scope, path[1])
        except PricefitError:
            return None
        scope["shortcut"] = "/models/{id}/predict" if path[1] else "/predict"
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._gather, scope["state"], MOST_TURNS)
        self._quiet_turns = 0
        reply: Reply = loop.create_future()
        self._waiting.setdefault((name, options), []).append((features, reply))
        return reply

    def _gather(self, state: dict[str, Any], turns: int) -> None:
        """Let in the requests that are on their way, or busy clients split into small batches."""
        self._quiet_turns += 1
        if turns and self._quiet_turns <= TURNS_TO_ARRIVE:
            asyncio.get_running_loop().call_soon(self._gather, state, turns - 1)
        else:
            self._answer_all(state["service"].registry, state["metrics"])

    def _answer_all(self, registry: Registry, metrics: Metrics) -> None:
        waiting, self._waiting = self._waiting, {}
        for (name, options), requests in waiting.items():
            bodies: list[bytes | None] = [None] * len(requests)
            # A fault is not lost: the route meets it again, for the one request that has it.
            with suppress(Exception):
                if choice := registry.in_memory(name):
                    queries = [features for features, _ in requests]
                    answers = predict_each(choice, queries, options, may_block=False)
                    bodies = [orjson.dumps(x) if isinstance(x, dict) else None for x in answers]
                    served = [each for each in answers if isinstance(each, dict)]
                    metrics.count(choice.model.summary.id, tally_of(served))
            for (_, reply), body in zip(requests, bodies, strict=True):
                if not reply.cancelled():
                    reply.set_result(body)
