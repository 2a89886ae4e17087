"""The kinds of term. Each class encodes every feature of its kind in a few array operations,
so that one row of eighty features is as cheap to encode as it can be.
"""

from collections.abc import Hashable, Sequence
from math import comb
from typing import NamedTuple

import numpy as np

from pricefit.core.arrays import Floats, Ints
from pricefit.features.kinds import Category, Date, Measure, Number
from pricefit.features.shapes import Part


class Term(NamedTuple):
    """A column of the design, and the features it is made from.

    In an automatic design, terms of the same `part` and `group` share one penalty.
    """

    name: str
    sources: tuple[str, ...]
    part: Part = "line"
    group: Hashable = None


def per_feature(values: Sequence[float]) -> Floats:
    """A value for each feature, shaped to broadcast over rows."""
    return np.array(values, dtype=float).reshape(-1, 1)


class Powers:
    """Each number, and its powers up to `degree`; then each date, as a trend."""

    def __init__(self, numbers: Sequence[Number], dates: Sequence[Date], degree: int) -> None:
        measures: list[Measure] = [*numbers, *dates]
        self._numbers, self._degree = len(numbers), degree
        self._centres = per_feature([measure.centre for measure in measures])
        self._degrees = [degree] * len(numbers) + [min(degree, 1)] * len(dates)
        self.terms = [
            Term(name if power == 1 else f"{name}^{power}", (name,), "line", (name, power))
            for name, highest in zip((each.name for each in measures), self._degrees, strict=True)
            for power in range(1, highest + 1)
        ]

    def encode(self, filled: Floats) -> Floats:
        centred = filled - self._centres
        if self._degree == 1:
            return centred
        powers = np.repeat(centred[: self._numbers, None], self._degree, axis=1).cumprod(axis=1)
        return np.vstack([powers.reshape(-1, filled.shape[1]), centred[self._numbers :]])

    def uncentre(self, theta: Floats) -> Floats:
        """Rewrite theta (1 + terms × any) for powers of the values themselves.

        (x − c)ᵏ expands binomially, in extended precision because its parts nearly cancel.
        """
        centred = theta.astype(np.longdouble)
        raw = centred.copy()
        first = 1
        for centre, highest in zip(self._centres[:, 0], self._degrees, strict=True):
            shift = np.longdouble(-centre)
            for power in range(1, highest + 1):
                for lower in range(power):
                    share = comb(power, lower) * shift ** (power - lower)
                    raw[first + lower - 1 if lower else 0] += share * centred[first + power - 1]
            first += highest
        return raw.astype(float)


class Blanks:
    """Whether a measure is blank, so that the value filled in for it does not matter."""

    def __init__(self, measures: Sequence[Measure]) -> None:
        self._at = np.flatnonzero([measure.has_blanks for measure in measures])
        names = [measure.name for measure in measures if measure.has_blanks]
        self.terms = [Term(f"{name}=(blank)", (name,), "line", (name, None)) for name in names]

    def encode(self, measures: Floats) -> Floats:
        return np.isnan(measures[self._at]).astype(float)


class Levels:
    """An indicator for each level but the reference; a row fills one slot per category."""

    def __init__(self, categories: Sequence[Category], first_term: int) -> None:
        self.terms: list[Term] = []
        before_first = []
        for category in categories:
            before_first.append(first_term + len(self.terms) - category.has_reference)
            self.terms += [
                Term(f"{category.name}={level}", (category.name,))
                for level in category.level_names[category.has_reference :]
            ]
        self._before_first = np.array(before_first, dtype=np.int32).reshape(-1, 1)
        self._first_code = per_feature([each.has_reference for each in categories]).astype(np.int32)

    def encode(self, codes: Ints) -> tuple[Ints, Floats]:
        has_term = codes >= self._first_code
        return (codes + self._before_first) * has_term, has_term.astype(float)
