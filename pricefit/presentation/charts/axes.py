"""Axes: where a value lies, in per cent of the way along, and round values to label."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from math import ceil, floor, log10

import numpy as np
from numpy.typing import ArrayLike

from pricefit.core.arrays import Floats
from pricefit.presentation.figures import compact
from pricefit.tables import EPOCH

MARGIN = 0.04
MOST_TICKS = 6


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    labels: dict[float, str]
    log: bool = False

    @np.errstate(all="ignore")
    def place(self, values: ArrayLike) -> Floats:
        scale: Callable[..., Floats] = np.log if self.log else np.asarray
        low, high = scale([self.low, self.high])
        return np.nan_to_num(100 * (scale(values) - low) / (high - low)).clip(-1e4, 1e4)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        places = self.place(list(self.labels)).round(2).tolist()
        return list(zip(places, self.labels.values(), strict=True))


def linear(title: str, values: ArrayLike, *, suffix: str = "", whole: bool = False) -> Axis:
    low, high = _padded(np.asarray(values, float))
    least = max((high - low) / MOST_TICKS, whole)
    decade = 10.0 ** floor(log10(least))
    step = next(decade * times for times in (1, 2, 5, 10) if decade * times >= least)
    ticks = [step * count for count in range(ceil(low / step), floor(high / step) + 1)]
    return Axis(title, low, high, {x: compact(x, max(-low, high)) + suffix for x in ticks})


def fitting(title: str, values: ArrayLike, ratio: float = 12) -> Axis:
    """Logarithmic if the largest value is `ratio` times the smallest, and would squash it."""
    known = np.asarray(values, float)
    if not known.size or known.min() < 1e-100 or not ratio * known.min() < known.max() < 1e100:
        return linear(title, known)
    first, last = _padded(np.log10(known))
    low, high = 10**first, 10**last
    for leading in ((1, 2, 5), (1, 3), (1,)):
        rounds = (x * 10.0**power for power in range(floor(first), ceil(last)) for x in leading)
        ticks = [x for x in rounds if low <= x <= high]
        if len(ticks) <= MOST_TICKS:
            break
    labels = {x: compact(x, high) for x in ticks[:: ceil(len(ticks) / MOST_TICKS)]}
    return Axis(f"{title} (log scale)", low, high, labels, log=True)


def calendar(title: str, days: ArrayLike) -> Axis:
    known = np.asarray(days, float)
    first, last = known.min(), known.max()
    style = "%b %Y" if last - first > 180 else "%d %b"
    ticks = np.linspace(first, last, 7)[1::2].round().tolist()
    labels = {x: date.fromordinal(EPOCH.toordinal() + int(x)).strftime(style) for x in ticks}
    return Axis(title, *_padded(known), labels)


def _padded(values: Floats) -> tuple[float, float]:
    """A range with some width, whatever the values."""
    values = values[np.abs(values) < 1e300]
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
    size = max(-low, high)
    margin = (high - low) * MARGIN if high - low > max(size * 1e-9, 1e-300) else size / 10 + 1
    return low - margin, high + margin
