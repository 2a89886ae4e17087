"""Parquet files."""

import io
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import polars as pl

from pricefit.errors import InvalidInputError, Notice
from pricefit.options.reading import MAX_CELL_LENGTH, ReadOptions
from pricefit.tables.cells import SAMPLE_ROWS, RawChunk, cell_too_long
from pricefit.tables.formats.content import Content
from pricefit.tables.formats.frames import cells_of_series, is_readable
from pricefit.tables.formats.source import Layout, Loads, Source, check_size, damaged, marks_of
from pricefit.tables.layout.header import Header, named_header
from pricefit.tables.names import quote

# Python would take seconds over the footer of a large file, whose chunks are checked anyway.
_LONGEST_FOOTER = 1 << 17
# Field numbers in the footer, from the format's parquet.thrift.
_ROW_GROUPS, _COLUMNS, _ROWS, _METADATA, _VALUES, _UNPACKED_BYTES = 4, 1, 3, 3, 5, 6


def read_parquet(content: Content, options: ReadOptions, max_bytes: int) -> Source:
    with _scanning(content) as scan:
        names = scan.collect_schema().names()
        rows = scan.select(pl.len()).collect().item() if names else 0
        check_size(8 * rows, len(names), max_bytes)  # a cell becomes a float, at the least
        _check_footer(content, max_bytes)
        head = scan.head(SAMPLE_ROWS).collect()
        unread = [series.name for series in head if not is_readable(series)]
        head = head.drop(unread)
        if not head.width:
            raise InvalidInputError("empty_file", "The file has no columns that can be read.")
        marks = marks_of([cells_of_series(each) for each in head if not each.dtype.is_numeric()])
    texts = sum(_unpacked_bytes(each) for each in head if not each.dtype.is_numeric())
    size = max(int(rows * (8 * head.width + texts / (len(head) or 1))), content.size)

    def split(chunk_bytes: int) -> Loads:
        step = math.ceil(rows / math.ceil(size / chunk_bytes)) or 1
        read = partial(_read, content, unread, max_bytes, step / (rows or 1), step)
        return [partial(read, start) for start in range(0, rows or 1, step)]

    named = zip(names, named_header(names, options).titles, strict=True)
    header = Header([title for name, title in named if name not in unread], 0, 0)
    message = "{} holds neither text, numbers nor dates: left out."
    notices = [Notice("column_unreadable", message.format(quote(name))) for name in unread]
    return Source(Layout(format="parquet"), header, size, split, marks, notices=notices)


@contextmanager
def _scanning(content: Content) -> Iterator[pl.LazyFrame]:
    # Otherwise polars panics at a zone such as +05:30, and it has no argument for this.
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
    try:
        yield pl.scan_parquet(content.handle(), glob=False, hive_partitioning=False)
    except pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError:
        raise damaged("Parquet") from None


def _read(
    content: Content, unread: list[str], max_bytes: int, share: float, rows: int, start: int
) -> RawChunk:
    with _scanning(content) as scan:
        frame = scan.drop(unread).slice(start, rows).collect()
        check_size(sum(map(_unpacked_bytes, frame)), 1, max_bytes, share)
        return RawChunk.of(list(map(cells_of_series, frame)))


def _unpacked_bytes(series: pl.Series) -> int:
    """A category is held once, but is spelt out in each of its cells when it is read."""
    if isinstance(series.dtype, pl.Struct):
        return sum(map(_unpacked_bytes, series.struct.unnest()))
    if series.dtype.is_nested():
        return _unpacked_bytes(series.explode())
    if isinstance(series.dtype, pl.Categorical | pl.Enum):
        return int(series.cat.len_bytes().cast(pl.Int64).sum())
    return int(series.estimated_size())


def _check_footer(content: Content, max_bytes: int) -> None:
    """One cell may unpack to gigabytes. The footer tells, but polars does not show its sizes."""
    end = content.size - 8
    length = int.from_bytes(content.read(end, end + 4), "little")
    if length > _LONGEST_FOOTER:
        return
    size = 0
    for group in _thrift(io.BytesIO(content.read(end - length, end)), 12).get(_ROW_GROUPS, ()):
        for column in (each.get(_METADATA, {}) for each in group[_COLUMNS]):
            unpacked = max(column.get(_UNPACKED_BYTES, 0), 8 * column.get(_VALUES, 0))
            if unpacked > 8 * MAX_CELL_LENGTH * max(group[_ROWS], 1):
                raise cell_too_long("A cell")
            size += unpacked
    check_size(size, 1, max_bytes)


def _thrift(data: io.BytesIO, kind: int) -> Any:
    """One value in Thrift's compact protocol. A struct becomes a dict by field number."""
    if kind in (4, 5, 6):
        number = _varint(data)
        return (number >> 1) ^ -(number & 1)
    if kind in (9, 10):
        count, kind = divmod(data.read(1)[0], 16)
        return [_thrift(data, kind) for _ in range(_varint(data) if count == 15 else count)]
    if kind == 12:
        fields, field = {}, 0
        while header := data.read(1)[0]:
            step, kind = divmod(header, 16)
            field = field + step if step else _thrift(data, 4)
            fields[field] = kind == 1 if kind < 3 else _thrift(data, kind)
        return fields
    return data.read(_varint(data) if kind == 8 else 8 if kind == 7 else 1)


def _varint(data: io.BytesIO) -> int:
    byte = data.read(1)[0]
    return byte if byte < 128 else byte - 128 + 128 * _varint(data)
