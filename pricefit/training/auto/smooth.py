"""Scores and knots for a measure, from where its values lie. Prices play no part."""

from typing import Literal

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.features.curves import WARPS
from pricefit.features.shapes import Score


def ordered_values(values: Floats) -> Floats:
    return np.sort(values[~np.isnan(values)])


def knots_of(ordered: Floats, pieces: int, *, tails: bool = False) -> tuple[float, ...]:
    """Values that cut the data into like parts, within its middle 99.8%; every value, if few.

    With `tails`, the outer hundredths are pieces of their own.
    """
    distinct = np.unique(ordered)
    if len(distinct) <= pieces + 1:
        return tuple(distinct.tolist())
    shares = np.linspace(0, 1, pieces + 1).clip(0.001, 0.999)
    shares = np.append(shares, [0.01, 0.99]) if tails else shares
    knots = np.unique(ordered[np.round(shares * (len(ordered) - 1)).astype(int)])
    return tuple((knots if len(knots) > 1 else distinct[[0, -1]]).tolist())


def score_of(name: str, ordered: Floats, *, may_warp: bool) -> Score | None:
    """None if the values do not vary."""
    if not len(ordered) or ordered[0] == ordered[-1]:
        return None
    low, high = knots_of(ordered, 1)
    held = ordered.clip(low, high)
    warp: Literal["none", "sqrt", "log"] = "none"
    if may_warp and low > 0 and _skew(np.log(held)) < _skew(held) - 0.05:
        warp = "log"
    elif may_warp and low == 0 and _skew(np.sqrt(held)) < _skew(held) - 0.05:
        warp = "sqrt"
    warped = held if warp == "none" else WARPS[warp](held)
    if not warped.std() > 0:
        return None
    return Score(feature=name, low=low, high=high, warp=warp, mean=warped.mean(), sd=warped.std())


def _skew(values: Floats) -> float:
    centred = (values - values.mean()) / (values.std() or 1)
    return abs(float((centred * centred) @ centred)) / len(values)
