"""Parquet files."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import polars as pl

from pricefit.errors import InvalidInputError
from pricefit.options.reading import ReadOptions
from pricefit.tables.cells import SAMPLE_ROWS, RawChunk
from pricefit.tables.formats.content import Content
from pricefit.tables.formats.frames import cells_of_series
from pricefit.tables.formats.source import Layout, Loads, Source, check_size, damaged, marks_of
from pricefit.tables.layout.header import named_header


def read_parquet(content: Content, options: ReadOptions, max_bytes: int) -> Source:
    with _scanning(content) as scan:
        names = scan.collect_schema().names()
        if not names:
            raise InvalidInputError("empty_file", "The file has no columns.")
        rows = scan.select(pl.len()).collect().item()
        check_size(8 * rows, len(names), max_bytes)  # a cell becomes a float, at the least
        head = scan.head(SAMPLE_ROWS).collect()
        marks = marks_of([cells_of_series(each) for each in head if not each.dtype.is_numeric()])
    row_bytes = 8 * len(names) + head.select(pl.col(pl.String)).estimated_size() / (len(head) or 1)
    size = max(int(rows * row_bytes), content.size)

    def split(chunk_bytes: int) -> Loads:
        step = math.ceil(rows / math.ceil(size / chunk_bytes)) or 1
        starts = range(0, rows or 1, step)
        return [partial(_read, content, at, step, max_bytes, step / (rows or 1)) for at in starts]

    return Source(Layout(format="parquet"), named_header(names, options), size, split, marks)


@contextmanager
def _scanning(content: Content) -> Iterator[pl.LazyFrame]:
    try:
        yield pl.scan_parquet(content.handle(), glob=False, hive_partitioning=False)
    except pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError:
        raise damaged("Parquet") from None


def _read(content: Content, start: int, rows: int, max_bytes: int, share: float) -> RawChunk:
    with _scanning(content) as scan:
        frame = scan.slice(start, rows).collect()
        check_size(int(frame.estimated_size()), 1, max_bytes, share)
        return RawChunk.of(list(map(cells_of_series, frame)))
