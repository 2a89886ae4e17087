"""Parquet files."""

import polars as pl

from app.errors import InvalidInputError
from app.tables.cells import Cells, check_size, too_large
from app.tables.content import Content, damaged
from app.tables.options import Layout, ReadOptions
from app.tables.records import named_source
from app.tables.source import Source


def read_parquet(content: Content, options: ReadOptions, max_bytes: int) -> Source:
    try:
        scan = pl.scan_parquet(content.for_polars())
        width = len(scan.collect_schema())
        if not width:
            raise InvalidInputError("empty_file", "The file has no columns.")
        check_size(scan.select(pl.len()).collect().item(), width, max_bytes)
        frame = _collect(scan, max_bytes)
        columns = {series.name: _cells(series) for series in frame}
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise damaged("Parquet") from None
    return named_source(Layout(format="parquet"), columns, options)


def _collect(scan: pl.LazyFrame, max_bytes: int) -> pl.DataFrame:
    batches = []
    size = 0.0
    for batch in scan.collect_batches():
        size += batch.estimated_size()
        if size > max_bytes:
            raise too_large(max_bytes)
        batches.append(batch)
    return pl.concat(batches) if batches else pl.DataFrame(schema=scan.collect_schema())


def _cells(series: pl.Series) -> Cells:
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
