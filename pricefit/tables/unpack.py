"""Unpacking gzip, and turning text into UTF-8."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import chardet
import numpy as np

from pricefit.errors import InvalidInputError
from pricefit.parallel import in_parallel
from pricefit.tables.content import BLOCK_BYTES, Content
from pricefit.tables.refusals import FORMATS, damaged, too_large

_SCANNED_BYTES = 32 * BLOCK_BYTES
_LONG_ASCII = re.compile(rb"([\t-\r -~]{24})[\t-\r -~]+([\t-\r -~]{24})")


@dataclass(frozen=True)
class Gunzip:
    max_bytes: int

    def __call__(self, content: Content) -> Iterator[bytes]:
        try:
            with gzip.GzipFile(fileobj=_Stream(content), mode="rb") as packed:
                while block := packed.read(BLOCK_BYTES):
                    if packed.tell() > self.max_bytes:
                        raise too_large(self.max_bytes)
                    yield block
        except OSError, EOFError, zlib.error:
            raise damaged("gzip") from None


def to_utf8(content: Content, encoding: str | None) -> tuple[Content, str]:
    """The text in valid UTF-8, and the encoding that it was in."""
    scan, stretches = partial(_foreign_block, content), range(0, content.size, _SCANNED_BYTES)
    foreign = next((start for start in in_parallel(scan, stretches) if start is not None), None)
    start = foreign or 0
    if encoding is None:
        # ASCII says nothing about the encoding and drowns what does, so the sample has little.
        sample = _LONG_ASCII.sub(rb"\1\2", content.read(start, start + BLOCK_BYTES))
        encoding = chardet.detect(sample, compat_names=False)["encoding"]
    if encoding is None:
        raise InvalidInputError("unsupported_format", f"The file is not a table. Send {FORMATS}.")
    encoding = codecs.lookup(encoding).name
    if encoding not in ("ascii", "utf-8", "utf-8-sig"):
        return content.converted(_Recode(encoding)), encoding
    if foreign is not None:
        for _ in _decode(content, encoding, start):
            pass
    return content, encoding


def _foreign_block(content: Content, first: int) -> int | None:
    """Where the first block of a stretch starts that is not ASCII. numpy lets other threads run."""
    for number, block in enumerate(content.blocks(first, first + _SCANNED_BYTES)):
        if np.frombuffer(block, np.uint8).max() > 127:
            return first + number * BLOCK_BYTES
    return None


def text_start(content: Content) -> int:
    """Where UTF-8 text begins, after any byte-order marks."""
    start = 0
    while start < 30 and content.read(start, start + 3) == codecs.BOM_UTF8:
        start += 3
    return start


@dataclass(frozen=True)
class _Recode:
    encoding: str

    def __call__(self, content: Content) -> Iterator[bytes]:
        return (text.encode(errors="replace") for text in _decode(content, self.encoding, 0))


def _decode(content: Content, encoding: str, start: int) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for block in content.blocks(start):
            start += len(block)
            yield decoder.decode(block, final=start == content.size)
    except UnicodeError as error:
        after = len(error.object) - error.start if isinstance(error, UnicodeDecodeError) else start
        raise InvalidInputError(
            "wrong_encoding",
            f"Line {content.lines(0, start - after) + 1:,} is not valid {encoding}. "
            "Name the file's encoding, such as encoding=cp1252, or save it as UTF-8.",
        ) from None


class _Stream:
    def __init__(self, content: Content) -> None:
        self._content, self._at = content, 0

    def read(self, size: int, /) -> bytes:
        data = self._content.read(self._at, self._at + size)
        self._at += len(data)
        return data

    def seek(self, position: int, /) -> None:
        self._at = position
