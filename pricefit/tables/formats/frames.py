"""Data frames, and columns of Python objects. pandas is never imported, and needs no pyarrow."""

import json
import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Any

import polars as pl

from pricefit.errors import InvalidInputError
from pricefit.options.reading import ReadOptions
from pricefit.tables.cells import Cells, RawChunk
from pricefit.tables.formats.source import Layout, Source, marks_of
from pricefit.tables.layout.header import named_header

_EXACT = 2**53
_DAY = timedelta(days=1)
_OFFSET = re.compile(r"([-+])([0-9]{2}):?([0-9]{2})")
# pandas counts periods from 1970. Its weeks start on Mondays, and 1970 in week 1.
_MONTHS_IN_PERIOD = {"M": 1, "Q-DEC": 3, "Y-DEC": 12, "A-DEC": 12}
_DAYS_IN_PERIOD = {"W-SUN": 7, "D": 1, "h": 1 / 24, "H": 1 / 24}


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


def is_readable(series: pl.Series) -> bool:
    """Not so are bytes that are no text, such as shapes on a map, and unusual periods."""
    if series.dtype == pl.Binary:
        return all(text_of(cell).encode() == cell for cell in series.drop_nulls())
    return _period(series) in ("", *_MONTHS_IN_PERIOD, *_DAYS_IN_PERIOD)


def cells_of_series(series: pl.Series) -> Cells:
    """Durations and times of day are numbers of days, as in a workbook."""
    if series.dtype.is_extension():
        period, series = _period(series), series.ext.storage()
        series = _period_starts(series, period) if period else series
    kind = series.dtype
    if kind.is_numeric():
        return Cells.of_stored(series)
    if kind in (pl.Duration, pl.Time):
        return Cells.of_stored(series.cast(pl.Duration("us")).dt.total_days(fractional=True))
    if kind == pl.Object:
        return cells_of_objects(series.to_list())
    if isinstance(kind, pl.Datetime) and (offset := _OFFSET.fullmatch(kind.time_zone or "")):
        minutes = (60 * int(offset[2]) + int(offset[3])) * int(offset[1] + "1")
        series = (series.dt.epoch("ms") + 60_000 * minutes).cast(pl.Datetime("ms"))
    with suppress(pl.exceptions.PolarsError):
        if not kind.is_nested():
            return Cells.of_words(series.cast(pl.String))
        if "Binary" not in str(kind):  # at which the encoder panics
            encoded = series.to_frame("v").select(pl.struct("v").struct.json_encode()).to_series()
            words = encoded.str.strip_prefix('{"v":').str.strip_suffix("}")
            return Cells.of_words(words.set(series.is_null(), None))
    return cells_of_objects(series.to_list())


def cells_of_objects(values: list[Any]) -> Cells:
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {float}:
        return Cells.of_stored(pl.Series(values, dtype=pl.Float64))
    if kinds == {str}:
        with suppress(UnicodeEncodeError):  # half of a surrogate pair
            return Cells.of_words(pl.Series(values, dtype=pl.String))
    if kinds == {date}:
        return cells_of_series(pl.Series(values, dtype=pl.Date))
    if kinds & {time, timedelta}:
        values = list(map(_in_days, values))
    # A long whole number may be a code, so it keeps its digits.
    numbers = [
        v if isinstance(v, float) or (type(v) is int and -_EXACT <= v <= _EXACT) else None
        for v in values
    ]
    words = [
        None if value is None or number is not None else text_of(value)
        for value, number in zip(values, numbers, strict=True)
    ]
    return Cells.of_stored(pl.Series(numbers, dtype=pl.Float64), pl.Series(words, dtype=pl.String))


def text_of(value: object) -> str:
    if isinstance(value, bool | list | dict):
        text = json.dumps(value, ensure_ascii=False, default=str)
    elif isinstance(value, bytes):
        text = value.decode(errors="replace")
    elif isinstance(value, float):
        text = repr(value).removesuffix(".0")
    else:
        text = "" if value is None else str(value)
    return text if text.isascii() else text.encode(errors="replace").decode()


def _in_days(value: object) -> object:
    if isinstance(value, time):
        value = datetime.combine(datetime.min, value, None) - datetime.min
    return value / _DAY if isinstance(value, timedelta) else value


def _period(series: pl.Series) -> str:
    """The frequency of a column of pandas periods; empty for any other column."""
    kind = series.dtype
    if not isinstance(kind, pl.BaseExtension) or kind.ext_name() != "pandas.period":
        return ""
    frequency = re.search(r'"freq": ?"([^"]+)"', kind.ext_metadata() or "")
    return frequency[1] if frequency else "unknown"


def _period_starts(ordinals: pl.Series, period: str) -> pl.Series:
    if period in _DAYS_IN_PERIOD:
        days = ordinals * _DAYS_IN_PERIOD[period] - 10 * (period == "W-SUN")
        return days.floor().cast(pl.Int32, strict=False).cast(pl.Date)
    months = pl.lit(ordinals) * _MONTHS_IN_PERIOD.get(period, 1)
    return pl.select(pl.date(1970 + months // 12, months % 12 + 1, 1)).to_series()


def _cells_of_pandas(series: Any) -> Cells:
    if hasattr(series.dtype, "pyarrow_dtype"):
        return cells_of_series(pl.Series(series))
    if str(series.dtype).startswith("period"):
        series = series.dt.start_time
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
