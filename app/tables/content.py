"""The bytes of a file: unpacked, and in UTF-8 if they are text."""

import codecs
import gzip
import io
import mmap
import os
import re
import weakref
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

import chardet
import numpy as np
from numpy.typing import NDArray

from app.errors import InvalidInputError
from app.tables.cells import too_large

FORMATS = "CSV or other delimited text, xlsx, xls, Parquet, JSON or JSON Lines"

_MAP_FROM_BYTES = 4 << 20
_BLOCK_BYTES = 1 << 18
_LONG_ASCII = re.compile(rb"([\t-\r -~]{24})[\t-\r -~]+([\t-\r -~]{24})")


class Content:
    """Bytes in memory, or a large file mapped from disk, which spares a copy as slow as parsing."""

    def __init__(self, data: bytes | mmap.mmap, file: BinaryIO | None = None) -> None:
        self.data = data
        self._file = file
        if file is not None:
            weakref.finalize(self, file.close)

    @classmethod
    def of(cls, file: BinaryIO) -> "Content":
        if file.seek(0, os.SEEK_END) >= _MAP_FROM_BYTES:
            with suppress(OSError):  # not on disk
                file.flush()
                mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                return cls(mapped, os.fdopen(os.dup(file.fileno()), "rb"))
        file.seek(0)
        return cls(file.read())

    def for_polars(self) -> bytes | BinaryIO:
        if self._file is None:
            return self.data[:]
        self._file.seek(0)
        return self._file

    def blocks(self) -> Iterator[NDArray[np.uint8]]:
        octets = np.frombuffer(self.data, np.uint8)
        return (octets[i : i + _BLOCK_BYTES] for i in range(0, len(octets), _BLOCK_BYTES))


def gunzip(content: Content, max_bytes: int) -> Content:
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(content.data)) as packed:
            while block := packed.read(_BLOCK_BYTES):
                unpacked.write(block)
                if unpacked.tell() > max_bytes:
                    raise too_large(max_bytes)
    except (OSError, EOFError, zlib.error):
        raise damaged("gzip") from None
    return Content(unpacked.getvalue())


def to_utf8(content: Content, encoding: str | None) -> tuple[Content, str]:
    """The text in valid UTF-8 with no byte-order mark, and the encoding that it was in."""
    foreign = next((i for i, block in enumerate(content.blocks()) if block.max() > 127), None)
    if encoding is None:
        # ASCII says nothing about the encoding and drowns what does, so the sample has little.
        start = (foreign or 0) * _BLOCK_BYTES
        sample = _LONG_ASCII.sub(rb"\1\2", content.data[start : start + _BLOCK_BYTES])
        encoding = chardet.detect(sample, compat_names=False)["encoding"]
    if encoding is None:
        raise InvalidInputError("unsupported_format", f"The file is not a table. Send {FORMATS}.")
    encoding = codecs.lookup(encoding).name
    if foreign is None and encoding in ("ascii", "utf-8"):
        return content, encoding
    text = _decode(content, encoding)
    if encoding == "utf-8" and not text.startswith("\ufeff"):
        return content, encoding
    return Content(text.lstrip("\ufeff").encode(errors="replace")), encoding


def damaged(kind: str) -> InvalidInputError:
    return InvalidInputError(
        "damaged_file", f"This {kind} file is damaged or cut short. Save it again."
    )


def _decode(content: Content, encoding: str) -> str:
    try:
        return str(content.data, encoding)
    except UnicodeError as error:
        line = content.data[: getattr(error, "start", 0)].count(b"\n") + 1
        raise InvalidInputError(
            "wrong_encoding",
            f"Line {line:,} is not valid {encoding}. Name the file's encoding, "
            "such as encoding=cp1252, or save it as UTF-8.",
        ) from None
