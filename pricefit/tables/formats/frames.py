"""Data frames, and columns of Python objects. pandas is never imported, and needs no pyarrow."""

import json
from contextlib import suppress
from typing import Any

import polars as pl

from pricefit.errors import InvalidInputError
from pricefit.options.reading import ReadOptions
from pricefit.tables.cells import Cells, RawChunk
from pricefit.tables.formats.source import Layout, Source, marks_of
from pricefit.tables.layout.header import named_header

_EXACT = 2**53


def read_frame(frame: Any, options: ReadOptions) -> Source:
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        columns = list(map(cells_of_series, frame))
    elif hasattr(frame, "iloc") and hasattr(frame, "columns"):
        columns = [_cells_of_pandas(series) for _, series in frame.items()]
    else:
        raise TypeError(f"Expected a pandas or polars DataFrame, not {type(frame).__name__}.")
    if not columns:
        raise InvalidInputError("empty_file", "The frame has no columns.")
    header, chunk = named_header(list(map(str, frame.columns)), options), RawChunk.of(columns)
    return Source(Layout(format="frame"), header, 0, lambda _: [], marks_of(columns), chunk)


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


def cells_of_objects(values: list[Any]) -> Cells:
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {float}:
        return Cells.of_stored(pl.Series(values, dtype=pl.Float64))
    if kinds == {str}:
        with suppress(UnicodeEncodeError):  # half of a surrogate pair
            return Cells.of_words(pl.Series(values, dtype=pl.String))
    # A long whole number may be a code, so it keeps its digits.
    numbers = [
        v if isinstance(v, float) or (type(v) is int and -_EXACT <= v <= _EXACT) else None
        for v in values
    ]
    words = [
        None if value is None or number is not None else _text(value)
        for value, number in zip(values, numbers, strict=True)
    ]
    return Cells.of_stored(pl.Series(numbers, dtype=pl.Float64), pl.Series(words, dtype=pl.String))


def _text(value: object) -> str:
    is_json = isinstance(value, bool | list | dict)
    text = json.dumps(value, ensure_ascii=False) if is_json else str(value)
    return text if text.isascii() else text.encode(errors="replace").decode()


def _cells_of_pandas(series: Any) -> Cells:
    if hasattr(series.dtype, "pyarrow_dtype"):
        return cells_of_series(pl.Series(series))
    kind = series.dtype.kind
    if kind == "f" or (kind in "iu" and not series.hasnans):
        return Cells.of_stored(pl.Series(series.to_numpy(dtype=float if kind == "f" else None)))
    if kind == "M":
        local = series.dt.tz_localize(None).to_numpy(dtype="datetime64[D]")
        return cells_of_series(pl.Series(local))
    if kind == "m":
        return cells_of_series(pl.Series(series.to_numpy(dtype="timedelta64[us]")))
    try:
        codes, distinct = series.factorize()
    except TypeError:  # lists and dicts cannot be hashed
        codes, distinct = series.map(str, na_action="ignore").factorize()
    # A missing value has the code -1, which picks the None.
    return cells_of_objects([*distinct.tolist(), None]).take(codes)
