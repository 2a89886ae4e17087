"""The bytes of a file, read a range at a time and not mapped: mapped pages count as memory."""

import io
import os
import sys
import tempfile
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np

from pricefit.errors import InvalidInputError, clip

BLOCK_BYTES = 1 << 18
_HELD_BYTES = 4 << 20

Handle = BinaryIO | Path
Conversion = Callable[..., Iterable[bytes]]


class Content(ABC):
    size: int

    @abstractmethod
    def read(self, start: int, end: int) -> bytes: ...

    @abstractmethod
    def handle(self) -> Handle:
        """The whole content, for a library to read."""

    def blocks(self, start: int = 0, end: int = sys.maxsize) -> Iterator[bytes]:
        end = min(end, self.size)
        return (self.read(at, min(at + BLOCK_BYTES, end)) for at in range(start, end, BLOCK_BYTES))

    def lines(self, start: int, end: int) -> int:
        # numpy is several times as quick as `bytes.count`.
        blocks = (np.frombuffer(block, np.uint8) for block in self.blocks(start, end))
        return sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)

    def converted(self, conversion: Conversion, *options: Hashable) -> Content:
        """Packed or encoded bytes cannot be entered midway, so they go to a temporary file."""
        with tempfile.SpooledTemporaryFile(_HELD_BYTES) as spool:
            for block in conversion(self, *options):
                spool.write(block)
            return content_of(cast(BinaryIO, spool))


def content_of(file: BinaryIO) -> Content:
    size = file.seek(0, os.SEEK_END)
    if size > _HELD_BYTES:
        with suppress(io.UnsupportedOperation):  # not on disk
            file.flush()
            return _Open(os.fdopen(os.dup(file.fileno()), "rb", buffering=0), size)
    file.seek(0)
    return _Held(file.read())


def content_at(path: Path) -> Content:
    """It pickles as the path, so that another machine can read it."""
    try:
        status = path.stat()
    except OSError as error:
        raise _unreadable(path, error.strerror or str(error)) from None
    return _Stored(path.absolute(), status.st_size, status.st_mtime_ns)


class _Held(Content):
    def __init__(self, data: bytes) -> None:
        self._data, self.size = data, len(data)

    def read(self, start: int, end: int) -> bytes:
        return self._data[start:end]

    def handle(self) -> BinaryIO:
        return io.BytesIO(self._data)


class _Open(Content):
    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file, self.size = file, size
        weakref.finalize(self, file.close)

    def read(self, start: int, end: int) -> bytes:
        blocks = []
        while block := os.pread(self._file.fileno(), max(end - start, 0), start):
            blocks.append(block)
            start += len(block)  # a read stops at 2 GB
        return b"".join(blocks)

    def handle(self) -> BinaryIO:
        self._file.seek(0)  # a library starts where the file stands
        return self._file


class _Portable(Content):
    def converted(self, conversion: Conversion, *options: Hashable) -> Content:
        recipe = self, conversion, *options
        return _Converted(recipe, _follow(recipe).size)


@dataclass(frozen=True)
class _Stored(_Portable):
    path: Path
    size: int
    modified: int
    """Keeps apart the conversions of two versions of a file."""

    def read(self, start: int, end: int) -> bytes:
        try:
            with self.path.open("rb") as file:
                if file.seek(0, os.SEEK_END) != self.size:
                    raise _unreadable(self.path, "it changed while it was being read")
                file.seek(start)
                return file.read(end - start)
        except OSError as error:
            raise _unreadable(self.path, error.strerror or str(error)) from None

    def handle(self) -> Path:
        self.read(0, 0)  # a file that is gone is not to be called damaged
        return self.path


@dataclass(frozen=True)
class _Converted(_Portable):
    """A recipe, which each process that reads it follows for itself."""

    recipe: tuple[Any, ...]
    size: int

    def read(self, start: int, end: int) -> bytes:
        return _follow(self.recipe).read(start, end)

    def handle(self) -> Handle:
        return _follow(self.recipe).handle()


_converting = threading.RLock()
# Files are read in order, so the last few are enough, however many there are.
_recent_conversions = lru_cache(maxsize=4)(Content.converted)


def _follow(recipe: tuple[Any, ...]) -> Content:
    with _converting:
        return _recent_conversions(*recipe)


def _unreadable(path: Path, reason: str) -> InvalidInputError:
    return InvalidInputError("unreadable_file", f"{clip(path, 200)} cannot be read: {reason}.")
