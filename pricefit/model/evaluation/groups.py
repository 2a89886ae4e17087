"""Errors and the ratio study for each level of a column, or each fifth of a number."""

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from pricefit.core.arrays import Floats, Ints, Mask
from pricefit.core.ratios import BANDS, ratio_figures
from pricefit.core.scores import median_error
from pricefit.errors import InvalidInputError, clip

BLANK = "(blank)"
MOST_GROUPS = 10_000


class Group(BaseModel):
    """The ratio study's figures are null unless every price in the group is positive."""

    by: str = Field(description="The column.")
    group: str = Field(description="A level, a value, or a range of values with both its ends.")
    rows: int
    mdape: float | None
    median_ratio: float | None = None
    cod: float | None = None
    prd: float | None = None
    prb: float | None = None
    coverage: float | None


def groups_by(
    column: pl.Series, prices: Floats, estimates: Floats, covered: Mask | None = None
) -> list[Group]:
    """In order of value, with blanks last."""
    members = _members(column)
    if len(members) > MOST_GROUPS:
        detail = f"by='{clip(column.name)}' makes {len(members):,} groups"
        raise InvalidInputError("too_many_groups", f"{detail}, and the limit is {MOST_GROUPS:,}.")
    return [
        Group(
            by=column.name,
            group=label,
            rows=len(rows),
            mdape=median_error(prices[rows], estimates[rows]),
            coverage=None if covered is None else covered[rows].mean(),
            **ratio_figures(prices[rows], estimates[rows]) or {},
        )
        for label, rows in members.items()
    ]


def _members(column: pl.Series) -> dict[str, Ints]:
    frame = pl.DataFrame({"value": column, "key": _keys(column)}).with_row_index("row")
    value = pl.col("value")
    grouped = frame.group_by("key").agg("row", low=value.min(), high=value.max())
    return {
        _label(low, high): np.array(rows)
        for _, rows, low, high in grouped.sort("key", nulls_last=True).iter_rows()
    }


def _keys(column: pl.Series) -> pl.Series:
    """Equal values stay together, so a number may make fewer than five groups."""
    if column.dtype == pl.String or column.drop_nulls().n_unique() <= BANDS:
        return column
    values = column.to_physical().cast(pl.Float64).to_numpy()
    edges = np.nanquantile(values, np.arange(1, BANDS) / BANDS)
    return pl.Series(np.where(np.isnan(values), np.nan, edges.searchsorted(values))).fill_nan(None)


def _label(low: object, high: object) -> str:
    if low is None:
        return BLANK
    ends = (f"{end:.15g}" if isinstance(end, float) else str(end) for end in (low, high))
    return " to ".join(dict.fromkeys(ends))
