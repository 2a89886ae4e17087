"""What Python callers pass in and get back: paths, data frames, and numpy's and pandas' scalars."""

import sys
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from pricefit import tables
from pricefit.features.inputs import Value
from pricefit.options.reading import ReadOptions

if TYPE_CHECKING:
    import polars as pl

    from pricefit.tables import RawTable


class Frame(Protocol):
    """A pandas or polars frame."""

    @property
    def columns(self) -> Any: ...


type Source = str | PathLike[str] | Sequence[str | PathLike[str]] | Frame


def paths_of(source: Source) -> list[Path]:
    """None for a frame."""
    paths = [source] if isinstance(source, str | PathLike) else source
    return [Path(each).expanduser() for each in paths] if isinstance(paths, Sequence) else []


def open_source(source: Source, options: ReadOptions) -> RawTable:
    if paths := paths_of(source):
        return tables.open_files(paths, options, max_bytes=None)
    return tables.open_frame(source, options)


def as_frame_like(source: Source, frame: pl.DataFrame) -> Any:
    """With its index for a pandas source, and otherwise in polars."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(source, pandas.DataFrame):
        return pandas.DataFrame({each.name: each.to_numpy() for each in frame}, index=source.index)
    return frame


def as_value(value: Any) -> Value:
    """A value as JSON would carry it. NaN, NaT and pandas' NA are null."""
    pandas = sys.modules.get("pandas")
    if (pandas and value is pandas.NA) or np.any(value != value):
        return None
    if isinstance(value, date | np.datetime64):
        return str(value)[:10]
    if isinstance(value, Decimal):
        return float(value)
    return value.item() if isinstance(value, np.generic) else value
