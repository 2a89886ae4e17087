"""What every request passes through: an id, the access check, metrics and a log line.

It is one plain ASGI middleware, because each one costs a few per cent of a prediction.
"""

import re
import secrets
import sys
from collections.abc import Awaitable
from itertools import count
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app import logs
from app.api.problems import as_problem
from app.settings import Settings
from pricefit.errors import PricefitError

GIVEN_ID = re.compile(rb"[\w.:-]{1,100}")
METHODS = frozenset(["GET", "HEAD", "POST", "PUT", "DELETE"])


class RequestMiddleware:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._logs, self._root = app, settings.access_log, settings.root_path
        self._id_format, self._numbers = secrets.token_hex(6).encode() + b"-%x", count()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, lambda message: send(_without_traceback(message)))
            return
        started, status = perf_counter(), 0
        headers = dict(scope["headers"])
        request_id = headers.get(b"x-request-id")
        if not request_id or not GIVEN_ID.fullmatch(request_id):
            request_id = self._id_format % next(self._numbers)
        scope["request_id"] = request_id
        added = (b"x-request-id", request_id), (b"x-content-type-options", b"nosniff")

        def send_with_id(message: Message) -> Awaitable[None]:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *added]
            return send(message)

        try:
            refusal = scope["state"]["access"].refusal(scope, self._route_path(scope), headers)
            await (refusal or self._app)(scope, receive, send_with_id)
        except Exception as error:
            # FastAPI answers and logs an error, and then raises it again.
            if not status:
                await as_problem(error)(scope, receive, send_with_id)
        self._record(scope, status, perf_counter() - started)

    def _route_path(self, scope: Scope) -> str:
        """The path below the root path, which is restored if a proxy has stripped it."""
        root = scope["root_path"] = self._root or scope.get("root_path", "")
        if root and not f"{scope['path']}/".startswith(f"{root}/"):
            scope["path"] = root + scope["path"]
        return scope["path"][len(root) :]

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        """By route, never by path or query, which can hold anyone's data."""
        route = scope.get("shortcut") or getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in METHODS else "OTHER"
        scope["state"]["metrics"].record((method, route, status), seconds)
        if self._logs:
            request_id, ms = scope["request_id"].decode(), int(seconds * 1e5) / 100
            scope["state"]["access_log"].add(
                logs.line(
                    "request",
                    request_id=request_id,
                    method=method,
                    route=route,
                    status=status,
                    ms=ms,
                )
            )


def _without_traceback(message: Message) -> Message:
    """Starlette reports a failed start with a traceback. A set-up mistake needs only its line."""
    error = sys.exception()
    return {**message, "message": error.detail} if isinstance(error, PricefitError) else message
