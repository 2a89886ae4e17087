"""Parquet files."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import polars as pl

from pricefit.errors import InvalidInputError
from pricefit.options.reading import ReadOptions
from pricefit.tables.cells import SAMPLE_ROWS, Body, Cells
from pricefit.tables.content import Content
from pricefit.tables.layout import Layout
from pricefit.tables.refusals import check_size, damaged, too_large
from pricefit.tables.source import Piece, Source, marks_of, named_header


def read_parquet(content: Content, options: ReadOptions, max_bytes: int) -> Source:
    with _scanning(content) as scan:
        names = scan.collect_schema().names()
        if not names:
            raise InvalidInputError("empty_file", "The file has no columns.")
        rows = scan.select(pl.len()).collect().item()
        check_size(rows, len(names), max_bytes)
        head = scan.head(SAMPLE_ROWS).collect()
        marks = marks_of(
            [cells_of_series(series) for series in head if not series.dtype.is_numeric()]
        )
    row_bytes = 8 * len(names) + head.select(pl.col(pl.String)).estimated_size() / (len(head) or 1)
    size = max(int(rows * row_bytes), content.size)

    def cut(part_bytes: int) -> list[Piece]:
        step = math.ceil(rows / math.ceil(size / part_bytes)) or 1
        starts = range(0, rows or 1, step)
        return [partial(_read, content, at, step, max_bytes, step / (rows or 1)) for at in starts]

    return Source(Layout(format="parquet"), named_header(names, options), size, cut, marks)


@contextmanager
def _scanning(content: Content) -> Iterator[pl.LazyFrame]:
    try:
        yield pl.scan_parquet(content.for_polars(), glob=False, hive_partitioning=False)
    except pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError:
        raise damaged("Parquet") from None


def _read(content: Content, start: int, rows: int, max_bytes: int, share: float) -> Body:
    batches = []
    size = 0.0
    with _scanning(content) as scan:
        for batch in scan.slice(start, rows).collect_batches():
            size += batch.estimated_size()
            if size > max_bytes * share:
                raise too_large(max_bytes)
            batches.append(batch)
        frame = pl.concat(batches) if batches else pl.DataFrame(schema=scan.collect_schema())
        return Body.of([cells_of_series(series) for series in frame], frame.height)


def cells_of_series(series: pl.Series) -> Cells:
    kind = series.dtype
    if kind.is_numeric():
        return Cells.of_stored(series)
    if kind.is_nested():
        encoded = series.to_frame("v").select(pl.struct("v").struct.json_encode()).to_series()
        words = encoded.str.strip_prefix('{"v":').str.strip_suffix("}").set(series.is_null(), None)
    elif kind == pl.Duration:
        words = series.dt.to_string("polars")
    elif kind == pl.Binary:
        words = series.bin.encode("hex")
    else:
        words = series.cast(pl.String)
    return Cells.of_words(words)
