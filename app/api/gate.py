"""What every request passes through: an id, the access check, metrics and a log line.

It is one plain ASGI layer, because each layer costs a few per cent of a prediction.
"""

import asyncio
import re
import secrets
from collections import defaultdict
from collections.abc import Awaitable
from itertools import count
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app import logs
from app.api.metrics import Metrics
from app.api.problems import as_problem
from app.settings import Settings

GIVEN_ID = re.compile(rb"[\w.:-]{1,100}")
METHODS = frozenset(["GET", "HEAD", "POST", "PUT", "DELETE"])
NO_SNIFFING = (b"x-content-type-options", b"nosniff")


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._logs = app, settings.access_log
        self._id_format, self._numbers = secrets.token_hex(6).encode() + b"-%x", count()
        self._answered: list[tuple[Scope, bytes, int, float]] = []

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = perf_counter(), 0
        headers = dict(scope["headers"])
        request_id = headers.get(b"x-request-id")
        if not request_id or not GIVEN_ID.fullmatch(request_id):
            request_id = self._id_format % next(self._numbers)

        scope["request_id"] = request_id

        def send_marked(message: Message) -> Awaitable[None]:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [
                    *message["headers"],
                    (b"x-request-id", request_id),
                    NO_SNIFFING,
                ]
            return send(message)

        try:
            refusal = scope["state"]["access"].refusal(scope, _route_path(scope), headers)
            await (refusal or self._app)(scope, receive, send_marked)
        except Exception as error:
            # Within FastAPI, the error has been answered and logged, and is only raised again.
            if not status:
                await as_problem(logs.as_user_error(error))(scope, receive, send_marked)
        if not self._answered:
            asyncio.get_running_loop().call_soon(self._record, scope["state"]["metrics"])
        self._answered.append((scope, request_id, status, perf_counter() - started))

    def _record(self, metrics: Metrics) -> None:
        """A turn of the loop's requests at once, by route: a path or query can hold anything."""
        answered, self._answered = self._answered, []
        times, lines = defaultdict(list), []
        for scope, request_id, status, seconds in answered:
            route = scope.get("shortcut") or getattr(scope.get("route"), "path", "other")
            method = scope["method"] if scope["method"] in METHODS else "OTHER"
            times[method, route, status].append(seconds)
            if self._logs:
                fields = {"request_id": request_id.decode(), "method": method, "route": route}
                lines.append(
                    logs.line("request", **fields, status=status, ms=int(seconds * 1e5) / 100)
                )
        for key, taken in times.items():
            metrics.record(*key, taken)
        logs.write(b"".join(lines))


def _route_path(scope: Scope) -> str:
    """The path below the root. A proxy may or may not have cut the root off; it is put back."""
    root, path = scope.get("root_path", ""), scope["path"]
    if root and not f"{path}/".startswith(f"{root}/"):
        path = scope["path"] = root + path
    return path[len(root) :]
