"""pandas and polars data frames. pandas is never imported, and needs no pyarrow."""

from typing import Any

import polars as pl

from pricefit.errors import InvalidInputError
from pricefit.tables.cells import Body, Cells
from pricefit.tables.parquet import cells_of_series
from pricefit.tables.records import cells_of_objects


def read_frame(frame: Any) -> tuple[list[str], Body]:
    """The frame's column names and cells."""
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
    return list(map(str, frame.columns)), Body.of(columns, len(frame))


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
    return cells_of_objects([*distinct.tolist(), None]).gather(codes)
