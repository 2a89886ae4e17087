"""The picture of the price index."""

from dataclasses import replace
from math import ceil

import numpy as np

from pricefit.model.summary import Period
from pricefit.presentation.charts import axes
from pricefit.presentation.charts.plot import Plot
from pricefit.presentation.figures import fixed

MOST_DOTS = 40


def plot(periods: list[Period]) -> Plot:
    months, index = [_first_month(x.period) for x in periods], [x.index for x in periods]
    named = list(zip(months, (each.period for each in periods), strict=True))
    picture = Plot(
        "The price index",
        f"A like-for-like item cost 100 in {periods[0].period}, "
        f"and {fixed(index[-1], 1)} in {periods[-1].period}.",
        replace(axes.linear("", months), labels=dict(named[:: ceil(len(named) / axes.MOST_TICKS)])),
        axes.linear("", index),
    )
    picture.rule(100)
    picture.line("curve", months, index)
    if len(periods) <= MOST_DOTS:
        picture.scatter("steps", months, index)
    return picture


def _first_month(period: str) -> float:
    start, _, quarter = period.partition("-Q")
    return float(np.datetime64(start, "M").astype(int) + 3 * (int(quarter or 1) - 1))
