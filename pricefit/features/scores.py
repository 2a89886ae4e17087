"""Scores: numeric features clipped, made less skewed, and standardised."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import PositiveFloat

from pricefit.core.arrays import Floats, as_column
from pricefit.frozen import Frozen

WARPS = {"sqrt": np.sqrt, "log": np.log}


class Score(Frozen):
    feature: str
    low: float
    high: float
    warp: Literal["none", "sqrt", "log"]
    mean: float
    sd: PositiveFloat

    @classmethod
    def learn(cls, name: str, ordered: Floats, *, may_warp: bool) -> Self | None:
        """From the feature's sorted values. None if they do not vary."""
        if not len(ordered) or ordered[0] == ordered[-1]:
            return None
        low, high = quantile_knots(ordered, 1)
        clipped = ordered.clip(low, high)
        warp: Literal["none", "sqrt", "log"] = "log" if low > 0 else "sqrt"
        if not may_warp or low < 0 or _skew(WARPS[warp](clipped)) >= _skew(clipped) - 0.05:
            warp = "none"
        warped = clipped if warp == "none" else WARPS[warp](clipped)
        if not (sd := warped.std()) > 0:
            return None
        return cls(feature=name, low=low, high=high, warp=warp, mean=warped.mean(), sd=sd)


class Scaler:
    """Computes several scores at once. `position` says where each feature's is."""

    def __init__(self, scores: Sequence[Score], features: dict[str, int]) -> None:
        self.position = {score.feature: at for at, score in enumerate(scores)}
        self.bounds = {score.feature: (score.low, score.high) for score in scores}
        self._sources = np.array([features[score.feature] for score in scores], dtype=np.intp)
        self._low, self._high, self._mean, self._sd = (
            as_column([getattr(score, name) for score in scores])
            for name in ("low", "high", "mean", "sd")
        )
        self._warps = [
            (warp, at)
            for name, warp in WARPS.items()
            if len(at := np.flatnonzero([score.warp == name for score in scores]))
        ]

    def transform(self, filled: Floats) -> Floats:
        values = np.minimum(np.maximum(filled.take(self._sources, axis=0), self._low), self._high)
        for warp, at in self._warps:
            values[at] = warp(values[at])
        return (values - self._mean) / self._sd


def sorted_values(values: Floats) -> Floats:
    return np.sort(values[~np.isnan(values)])


def quantile_knots(ordered: Floats, pieces: int, *, tails: bool = False) -> tuple[float, ...]:
    """Values that cut the middle 99.8% of the data into equal parts; every value, if few.

    With `tails`, the outer hundredths are pieces of their own.
    """
    distinct = np.unique(ordered)
    if len(distinct) <= pieces + 1:
        return tuple(distinct.tolist())
    shares = np.linspace(0, 1, pieces + 1).clip(0.001, 0.999)
    shares = np.append(shares, [0.01, 0.99]) if tails else shares
    knots = np.unique(ordered[np.round(shares * (len(ordered) - 1)).astype(int)])
    return tuple((knots if len(knots) > 1 else distinct[[0, -1]]).tolist())


def _skew(values: Floats) -> float:
    centred = (values - values.mean()) / (values.std() or 1)
    return abs(float((centred * centred) @ centred)) / len(values)
