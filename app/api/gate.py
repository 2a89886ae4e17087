"""What every request passes through: an id, the access check, metrics and a log line.

It is one plain ASGI layer, because each layer costs a few per cent of a prediction.
"""

import asyncio
import re
import secrets
from itertools import count
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app import logs
from app.api.problems import as_problem
from app.settings import Settings

GIVEN_ID = re.compile(rb"[\w.:-]{1,100}")
METHODS = frozenset(["GET", "HEAD", "POST", "PUT", "DELETE"])
NO_SNIFFING = (b"x-content-type-options", b"nosniff")
LOG_DELAY_SECONDS = 0.05


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._logs = app, settings.access_log
        self._id_format, self._numbers = secrets.token_hex(6).encode() + b"-%x", count()
        self._unwritten: list[bytes] = []

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            self._write_log()
            return
        started, status = perf_counter(), 0
        headers = dict(scope["headers"])
        request_id = headers.get(b"x-request-id")
        if not request_id or not GIVEN_ID.fullmatch(request_id):
            request_id = self._id_format % next(self._numbers)

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [
                    *message["headers"],
                    (b"x-request-id", request_id),
                    NO_SNIFFING,
                ]
            await send(message)

        try:
            refusal = scope["state"]["access"].refusal(scope, _route_path(scope), headers)
            await (refusal or self._app)(scope, receive, send_marked)
        except Exception as error:
            explained = logs.explain(error, request_id=request_id.decode())
            if not status:
                await as_problem(explained)(scope, receive, send_marked)
        self._record(scope, request_id, status, perf_counter() - started)

    def _record(self, scope: Scope, request_id: bytes, status: int, seconds: float) -> None:
        """By the route's template: a path or a query can hold anything."""
        route = getattr(scope.get("route"), "path", None) or scope.get("shortcut", "other")
        method = scope["method"] if scope["method"] in METHODS else "OTHER"
        scope["state"]["metrics"].record(method, route, status, seconds)
        if not self._logs:
            return
        if not self._unwritten:
            asyncio.get_running_loop().call_later(LOG_DELAY_SECONDS, self._write_log)
        self._unwritten.append(
            logs.line(
                "request",
                request_id=request_id.decode(),
                method=method,
                route=route,
                status=status,
                ms=round(seconds * 1000, 2),
            )
        )

    def _write_log(self) -> None:
        logs.write(b"".join(self._unwritten))
        self._unwritten.clear()


def _route_path(scope: Scope) -> str:
    """The path below the root. A proxy may or may not have cut the root off; it is put back."""
    root, path = scope.get("root_path", ""), scope["path"]
    if root and not f"{path}/".startswith(f"{root}/"):
        path = scope["path"] = root + path
    return path[len(root) :]
