"""Request bodies, bounded in size, and the answer to one that creates something.

Routes read their own bodies, so that a limit applies before memory or disk is spent and
parsing can leave the event loop.
"""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import BinaryIO

import orjson
from fastapi import Request, Response
from pydantic import BaseModel, ValidationError
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.types import Message

from app.api.problems import invalid_request
from app.service.background.pool import Pool
from pricefit.errors import InvalidInputError, TooLargeError, clip
from pricefit.options.forms import FileOptions

# Each piece of an upload is written on another thread, so a few large ones are much quicker.
PIECE_BYTES = 1 << 21
MOST_FIELDS = 1000
MOST_FIELD_BYTES = 1 << 17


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


def parse_json[Body: BaseModel](kind: type[Body], body: bytes) -> Body:
    try:
        return kind.model_validate(orjson.loads(body))
    except orjson.JSONDecodeError as error:
        near = clip(body[max(error.pos - 30, 0) : error.pos + 10].decode(errors="replace"))
        detail = f"The body is not JSON with finite numbers: {error.msg}, near {near}"
        raise InvalidInputError("invalid_request", detail) from None
    except ValidationError as error:
        raise invalid_request(error.errors(include_input=False)) from None


@asynccontextmanager
async def upload[Options: FileOptions](
    request: Request, kind: type[Options], pool: Pool
) -> AsyncIterator[tuple[BinaryIO, Options]]:
    """A form's file and options, unless the pool is too busy for them. The file is then deleted."""
    pool.require_room()
    try:
        form = await limited(request).form(
            max_files=1, max_fields=MOST_FIELDS, max_part_size=MOST_FIELD_BYTES
        )
    except HTTPException as error:
        detail = f"The form cannot be read. {error.detail}"
        raise InvalidInputError("invalid_form", detail) from None
    try:
        file = form.get("file")
        if not isinstance(file, UploadFile):
            detail = "Send the table as a multipart file named 'file': curl -F file=@sales.csv."
            raise InvalidInputError("no_file", detail)
        fields = [(name, text) for name, text in form.multi_items() if isinstance(text, str)]
        yield file.file, kind.parse(fields)
    finally:
        await form.close()


def located(request: Request, path: str, body: BaseModel, status: int) -> Response:
    headers = {"Location": request.scope["root_path"] + path}
    return Response(body.model_dump_json(), status, headers, "application/json")
