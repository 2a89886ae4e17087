"""Values far from the rest of their column, and those among them that stand for no value."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.features.columns import spell
from pricefit.features.rows import Rows
from pricefit.training.data.batch import Batch
from pricefit.training.data.dataset import Dataset
from pricefit.training.data.statistics import ColumnStatistics, column_statistics

# In median deviations of the distinct values: about three widths of their middle 80%.
GAP = 10
# A value that looks like a placeholder need not be so far.
PLACEHOLDER_GAP = 5
# What people and programs write where they have no value: below the real ones, and above.
LOW = re.compile(r"0|-1|1900|-9{2,}(?:\.9+)?|-32768|-214748364[78]")
HIGH = re.compile(r"9{2,}(?:\.9+)?|(\d)\1{5,}|255|32767|65535|2147483647|4294967295")

Placeholders = dict[int, tuple[float, ...]]
"""By the position of their column."""


@np.errstate(over="ignore", invalid="ignore")
def fences(sample: Floats, lowest: float, highest: float, gap: float = GAP) -> tuple[float, float]:
    """The middles of the nearest wide gaps in a column's values; infinite where it has none.

    Each distinct value counts once, so far ones cannot hide each other by being many. But what
    half of the rows hold, such as 0 for a year of renovation, is not far from the rest.
    """
    values = np.unique(np.append(sample, [lowest, highest]))
    values = values[: values.searchsorted(np.nan)]
    middle = len(values) // 2
    gaps = np.diff(values)
    wide = np.flatnonzero(
        gaps > gap * np.partition(np.abs(values - values[middle]), middle)[middle]
    )
    cuts = values[wide] + gaps[wide] / 2
    low, high = cuts[wide < middle].max(initial=-np.inf), cuts[wide >= middle].min(initial=np.inf)
    half = np.count_nonzero(~np.isnan(sample)) / 2 if wide.size else np.inf
    return (
        float(low) if np.count_nonzero(sample < low) < half else -np.inf,
        float(high) if np.count_nonzero(sample > high) < half else np.inf,
    )


def placeholders(sample: Floats, lowest: float, highest: float) -> tuple[float, ...]:
    low, high = fences(sample, lowest, highest, PLACEHOLDER_GAP)
    # However near, -999 is no real value if it is the only one below zero.
    if lowest <= -99 and highest > 0 and not ((lowest < sample) & (sample < 0)).any():
        low = max(low, lowest / 2)
    if low < lowest and highest < high:
        return ()
    values = np.append(sample, [lowest, highest])
    far = np.unique(values[(values < low) | (values > high)]).tolist()
    return tuple(x for x in far if (LOW if x < low else HIGH).fullmatch(spell(None, x + 0.0)))


def set_aside(
    dataset: Dataset, statistics: ColumnStatistics, sample: Batch
) -> tuple[Placeholders, ColumnStatistics, Batch]:
    """Each number's placeholders, and the statistics and sample that have blanks in their place."""
    numbers = [at for at, each in enumerate(dataset.schema.numeric) if each.format.type == "number"]
    found: Placeholders = {}
    # A rare one is seen only as the lowest or highest value, so it can hide another.
    while more := {
        at: found.get(at, ()) + values
        for at in numbers
        if statistics.filled[at]
        and (
            values := placeholders(
                sample.rows.numeric[at], statistics.lowest[at], statistics.highest[at]
            )
        )
    }:
        found |= more
        statistics, sample = column_statistics(dataset.map(partial(_blanked, found)))
    return found, statistics, sample


def _blanked(found: Placeholders, batch: Batch) -> Batch:
    numeric = batch.rows.numeric.copy()
    for at, values in found.items():
        numeric[at, np.isin(numeric[at], values)] = np.nan
    return replace(batch, rows=Rows(numeric, batch.rows.codes))
