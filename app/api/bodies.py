"""Request bodies, bounded in size, and answers that are more than JSON.

Routes read their own bodies, so that a limit applies before memory or disk is spent and
parsing can leave the event loop.
"""

import asyncio
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import partial
from io import BytesIO
from typing import BinaryIO

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import BaseModel
from python_multipart.multipart import parse_options_header
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect
from starlette.types import Message

from app.api.read_key import check_options
from app.service.background.channel import MOST_FILES
from app.service.background.pool import Pool
from app.service.tasks import Uploads
from pricefit.errors import InvalidInputError, TooLargeError
from pricefit.options.forms import FileOptions

# Each piece of an upload is written on another thread, so a few large ones are much quicker.
PIECE_BYTES = 1 << 21
MOST_FIELDS = 1000
MOST_FIELD_BYTES = 1 << 17
MOST_OPTION_BYTES = 1 << 20
NO_FILE = "no_file", "Send the table as a multipart file named 'file': curl -F file=@sales.csv."


def limited(request: Request, limit: int = sys.maxsize) -> Request:
    """The request, refusing a body of more than `limit` bytes, or than any upload may have."""
    limit = min(limit, request.state.service.settings.max_upload_bytes)
    too_large = TooLargeError(
        "too_large", f"The body is larger than the limit of {limit:,} bytes. Send less at a time."
    )
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    received = 0

    async def receive() -> Message:
        nonlocal received
        pieces: list[bytes] = []
        enough = received + PIECE_BYTES
        while True:
            message = await request.receive()
            pieces.append(message.get("body", b""))
            received += len(pieces[-1])
            if received > limit:
                raise too_large
            if received >= enough or not message.get("more_body"):
                return {**message, "body": b"".join(pieces)}

    return Request(request.scope, receive)


async def save_body(request: Request, limit: int, file: BinaryIO) -> None:
    async for piece in limited(request, limit).stream():
        await run_in_threadpool(file.write, piece)


class FormParser(MultiPartParser):
    """The part called `file` is a file even with no filename, as generated clients send it."""

    _name = _value = b""

    def on_header_field(self, data: bytes, start: int, end: int) -> None:
        self._name += data[start:end]
        super().on_header_field(data, start, end)

    def on_header_value(self, data: bytes, start: int, end: int) -> None:
        self._value += data[start:end]
        super().on_header_value(data, start, end)

    def on_header_end(self) -> None:
        if self._name.lower() == b"content-disposition":
            parameters = parse_options_header(self._value)[1]
            if parameters.get(b"name") == b"file" and b"filename" not in parameters:
                filename = b'; filename=""'
                super().on_header_value(filename, 0, len(filename))
        self._name = self._value = b""
        super().on_header_end()


@asynccontextmanager
async def upload[Options: FileOptions](
    request: Request, kind: type[Options], pool: Pool
) -> AsyncIterator[tuple[Uploads, Options]]:
    """A form's files and options, unless the pool is too busy. The files are then deleted."""
    pool.require_room()
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise InvalidInputError(*NO_FILE)
    limits = {"max_files": MOST_FILES, "max_fields": MOST_FIELDS, "max_part_size": MOST_FIELD_BYTES}
    try:
        form = await FormParser(request.headers, limited(request).stream(), **limits).parse()
    except MultiPartException as error:
        detail = f"The form cannot be read. {error.message}"
        raise InvalidInputError("invalid_form", detail) from None
    try:
        files = [each for _, each in form.multi_items() if isinstance(each, UploadFile)]
        # A file under another name would otherwise be left out unnoticed.
        if not files or files != form.getlist("file"):
            raise InvalidInputError(*NO_FILE)
        fields = [(name, text) for name, text in form.multi_items() if isinstance(text, str)]
        if sum(len(text) for _, text in fields) > MOST_OPTION_BYTES:
            raise TooLargeError("too_large", "The options are larger than the limit of 1 MiB.")
        options = kind.parse(fields)
        check_options(request.scope, options)
        yield [(each.filename or "", each.file) for each in files], options
    finally:
        await form.close()


async def unless_abandoned[T](request: Request, task: asyncio.Task[T]) -> T:
    """The task's result. If the client disconnects first, the task is cancelled."""

    async def cancel_on_disconnect() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        task.cancel()

    watcher = asyncio.create_task(cancel_on_disconnect())
    try:
        return await task
    except asyncio.CancelledError:
        if watcher.done():
            raise ClientDisconnect from None
        raise
    finally:
        watcher.cancel()


def download(file: BinaryIO, media_type: str, headers: Mapping[str, str] = {}) -> Response:
    """In pieces, since the server would block while it copied a large answer to its buffer."""
    headers = {**headers, "Content-Length": str(file.seek(0, 2))}
    file.seek(0)
    return StreamingResponse(iter(partial(file.read, PIECE_BYTES), b""), 200, headers, media_type)


def json_response(content: bytes) -> Response:
    if len(content) > PIECE_BYTES:
        return download(BytesIO(content), "application/json")
    return Response(content, media_type="application/json")


def located(request: Request, path: str, body: BaseModel, status: int) -> Response:
    headers = {"Location": request.scope["root_path"] + path}
    return Response(body.model_dump_json(), status, headers, "application/json")
