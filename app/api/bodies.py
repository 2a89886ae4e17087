"""Request bodies: bounded in size, and described for OpenAPI.

Routes read their own bodies, so that a limit applies before memory or disk is spent and
parsing can leave the event loop.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, BinaryIO

import orjson
from fastapi import Request
from pydantic import BaseModel, ValidationError
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.types import Message

from app.api.problems import invalid_request
from pricefit.errors import InvalidInputError, TooLargeError, clip
from pricefit.options.forms import FileOptions, described

# Each piece of an upload is written on another thread, so a few large ones are much quicker.
PIECE_BYTES = 1 << 21
MOST_FIELDS = 1000
MOST_FIELD_BYTES = 1 << 17


def limited(request: Request, limit: int) -> Request:
    """The request, refusing a body of more than `limit` bytes."""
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
    request: Request, kind: type[Options]
) -> AsyncIterator[tuple[BinaryIO, Options]]:
    """A form's file and its options. The file is gone when the block ends."""
    bounded = limited(request, request.state.service.settings.max_upload_bytes)
    try:
        form = await bounded.form(
            max_files=1, max_fields=MOST_FIELDS, max_part_size=MOST_FIELD_BYTES
        )
    except HTTPException as error:
        raise InvalidInputError(
            "invalid_form", f"The form cannot be read. {error.detail}"
        ) from None
    try:
        file = form.get("file")
        if not isinstance(file, UploadFile):
            detail = "Send the table as a multipart file named 'file': curl -F file=@sales.csv."
            raise InvalidInputError("no_file", detail)
        fields = [(name, text) for name, text in form.multi_items() if isinstance(text, str)]
        yield file.file, kind.parse(fields)
    finally:
        await form.close()


def describe_form(kind: type[FileOptions]) -> dict[str, Any]:
    """A form with a file. Every option starts empty in Swagger UI, which means its default."""
    file = {"type": "string", "format": "binary", "description": "CSV, Excel, Parquet or JSON."}
    properties: dict[str, Any] = {"file": file}
    for name, field in kind.model_json_schema()["properties"].items():
        choices = [each for each in field.pop("anyOf", []) if each["type"] != "null"]
        field.pop("default", None)
        field |= choices[0] if len(choices) == 1 else {"type": "string"} if choices else {}
        field["description"] = described(kind.model_fields[name])
        properties[name] = field | {"examples": [[] if field["type"] == "array" else ""]}
    schema = {"type": "object", "required": ["file"], "properties": properties}
    return describe_body("multipart/form-data", schema)


def describe_body(media_type: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}
