"""Logs are JSON lines on standard error. They never hold keys, queries or uploaded rows."""

import errno
import logging
import os
import sys
import time
import traceback
from collections import deque
from contextlib import suppress
from itertools import batched
from typing import Any

import orjson

from app.deferred import Deferred
from pricefit.errors import DISK_FULL, OUT_OF_MEMORY, ExhaustedError, PricefitError

DISK_FULL_SYMPTOMS = (*map(os.strerror, [errno.ENOSPC, errno.EDQUOT]), "No usable temporary dir")
WRITE_SECONDS = 0.05
MOST_WAITING_LINES = 100_000


def line(event: str, level: str = "info", **fields: Any) -> bytes:
    record = {"time": int(time.time() * 1000) / 1000, "level": level, "event": event, **fields}
    return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)


def write(lines: bytes) -> None:
    # A full disk must cost log lines, not answers.
    with suppress(OSError):
        sys.stderr.buffer.write(lines)
        sys.stderr.buffer.flush()


def log(event: str, level: str = "info", **fields: Any) -> None:
    write(line(event, level, **fields))


def log_fault(error: BaseException, **fields: Any) -> None:
    """Where it happened, without the message, which may quote someone's data."""
    frames = traceback.extract_tb(error.__traceback__)
    where = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
    log("fault", "error", type=type(error).__name__, traceback=where, **fields)


def as_user_error(error: BaseException, **fields: Any) -> PricefitError:
    """Any error as one to tell a user. One that nobody foresaw is logged."""
    if isinstance(error, PricefitError):
        return error
    if isinstance(error, MemoryError):
        return ExhaustedError(*OUT_OF_MEMORY)
    # By message, because polars and tempfile do not pass the error's number on.
    if any(symptom in str(error) for symptom in DISK_FULL_SYMPTOMS):
        return ExhaustedError(*DISK_FULL)
    log_fault(error, **fields)
    return PricefitError("internal_error", "This is a fault in pricefit. Its log says where.")


class AccessLog:
    """A line for each request. If nothing takes them, the oldest are lost and requests go on."""

    def __init__(self) -> None:
        self._lines = deque[bytes](maxlen=MOST_WAITING_LINES)
        self._writing = Deferred(self._write, WRITE_SECONDS)

    def add(self, line: bytes) -> None:
        self._lines.append(line)
        self._writing.schedule()

    def close(self) -> None:
        self._writing.close()

    def _write(self) -> None:
        lines = [self._lines.popleft() for _ in range(len(self._lines))]
        # A pipe mixes the workers' writes only if they are longer than 4,096 bytes.
        for some in batched(lines, 12, strict=False):
            write(b"".join(some))


class Handler(logging.Handler):
    """Puts the records of libraries, such as uvicorn's, in the same form."""

    def emit(self, record: logging.LogRecord) -> None:
        log(record.name, record.levelname.lower(), message=record.getMessage())
        if record.exc_info and record.exc_info[1]:
            log_fault(record.exc_info[1])
