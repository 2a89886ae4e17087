"""The smooth terms of an automatic design: scores, curves and products of scores."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.features.kinds import Date, Number, spell
from pricefit.features.shapes import Score, Shapes
from pricefit.features.terms import Term, per_feature

WARPS = {"sqrt": np.sqrt, "log": np.log}


class Standardiser:
    def __init__(self, scores: Sequence[Score], measures: Sequence[Number | Date]) -> None:
        position = {measure.name: at for at, measure in enumerate(measures)}
        self.position = {score.feature: at for at, score in enumerate(scores)}
        self._sources = np.array([position[score.feature] for score in scores], dtype=np.intp)
        self._low, self._high, self._mean, self._sd = (
            per_feature([getattr(score, name) for score in scores])
            for name in ("low", "high", "mean", "sd")
        )
        self._warps = [
            (warp, at)
            for name, warp in WARPS.items()
            if len(at := np.flatnonzero([score.warp == name for score in scores]))
        ]

    def encode(self, filled: Floats) -> Floats:
        values = np.minimum(np.maximum(filled.take(self._sources, axis=0), self._low), self._high)
        for warp, at in self._warps:
            values[at] = warp(values[at])
        return (values - self._mean) / self._sd


class Curves:
    def __init__(
        self, shapes: Shapes, scores: Standardiser, measures: Sequence[Number | Date]
    ) -> None:
        position = {measure.name: at for at, measure in enumerate(measures)}
        ramps = [(each.feature, *ends) for each in shapes.curves for ends in pairwise(each.knots)]
        self._straight = len(shapes.scores) if shapes.straight else 0
        self._sources = np.array([position[name] for name, _, _ in ramps], dtype=np.intp)
        self._starts = per_feature([start for _, start, _ in ramps])
        self._lengths = per_feature([end - start for _, start, end in ramps])
        pairs = [[scores.position[name] for name in pair] for pair in shapes.products]
        self._first, self._second = np.array(pairs, dtype=np.intp).reshape(-1, 2).T

        straight = list(scores.position)[: self._straight]
        self.terms = [Term(f"score({name})", (name,), "line", name) for name in straight]
        for name, *ends in ramps:
            start, end = (spell(measures[position[name]], value) for value in ends)
            self.terms.append(Term(f"{name}[{start}..{end}]", (name,), "curves", name))
        self.terms += [
            Term("score({})*score({})".format(*pair), pair, "products", pair)
            for pair in shapes.products
        ]

    def encode(self, filled: Floats, scores: Floats) -> list[Floats]:
        ramps = filled.take(self._sources, axis=0)
        ramps -= self._starts
        ramps /= self._lengths
        np.minimum(np.maximum(ramps, 0, out=ramps), 1, out=ramps)
        return [
            scores[: self._straight],
            ramps,
            scores.take(self._first, axis=0) * scores.take(self._second, axis=0),
        ]
