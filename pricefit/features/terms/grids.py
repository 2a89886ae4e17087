"""Terms that are zero for most rows: levels, words, seasons, places, and their interactions.

An axis puts a row in one or more cells, each with a weight: these are its *corners*. A grid fills
one slot for each combination of its axes' corners. All grids are encoded together.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, NonNegativeInt

from pricefit.core.arrays import Floats, Ints, as_column
from pricefit.features.columns import LEADING_WORDS, spell
from pricefit.features.feature_set import FeatureSet
from pricefit.features.scores import Scaler
from pricefit.features.terms.base import Encoder, Knots, Part, Term, TermKind, Values
from pricefit.frozen import Frozen

YEAR = 365.2425
MOST_CELLS = 1 << 22
MOST_SLOTS = 20_000


class LevelAxis(Frozen):
    """A cell for each level of a category, each run of so many leading words, or each word."""

    feature: str
    of: Literal["level", "words", 1, 2, 3] = "level"


class KnotAxis(Frozen):
    """A cell at each knot; a value is shared between the two around it."""

    feature: str
    knots: Knots
    day_of_year: bool = False


class Grid(Frozen):
    """A term for each of the `cells` (row-major) that the axes span, perhaps `times` a score."""

    part: Part
    axes: tuple[LevelAxis | KnotAxis, ...] = Field(min_length=1, max_length=2)
    times: str | None = None
    cells: tuple[NonNegativeInt, ...] = ()

    def with_cells(self, cells: Ints) -> Self:
        return self.model_copy(update={"cells": tuple(cells.tolist())})


class Grids(TermKind):
    kind: Literal["grids"] = "grids"
    grids: tuple[Grid, ...]

    def only(self, parts: set[Part]) -> Self:
        return type(self)(grids=tuple(grid for grid in self.grids if grid.part in parts))

    def encoder(self, features: FeatureSet, scaler: Scaler, first: int) -> Encoder:
        locator = Locator(self.grids, features, scaler)
        terms: list[Term] = []
        lookups = [np.empty(0, np.int32)]
        for grid, axes in zip(self.grids, locator.axes, strict=True):
            lookups.append(np.full(prod(len(axis.names) for axis in axes), -1, np.int32))
            lookups[-1][list(grid.cells)] = first + len(terms) + np.arange(len(grid.cells))
            terms += _terms(grid, len(lookups) - 2, axes)
        term_of_cell = np.concatenate(lookups)

        def encode(values: Values) -> tuple[Ints, Floats]:
            cells, value = locator.locate(values)
            index = term_of_cell.take(cells)
            value *= index >= 0
            return np.maximum(index, 0, out=index), value

        ends: dict[str, list[float]] = defaultdict(list)
        for axis in (axis for grid in self.grids for axis in grid.axes):
            if isinstance(axis, KnotAxis) and not axis.day_of_year:
                ends[axis.feature] += [axis.knots[0], axis.knots[-1]]
        return Encoder(
            terms, slots=encode, bounds={x: (min(at), max(at)) for x, at in ends.items()}
        )


class Corners(NamedTuple):
    """Where an axis's corners are in the arrays that `locate` builds, and its cells' names."""

    at: Sequence[int]
    names: Sequence[str]


class Locator:
    """Finds the cells that rows are in, numbered on from one grid to the next."""

    def __init__(self, grids: Sequence[Grid], features: FeatureSet, scaler: Scaler) -> None:
        self._features = features
        knot_axes = dict.fromkeys(a for g in grids for a in g.axes if isinstance(a, KnotAxis))
        self._knot_axes = {axis: at for at, axis in enumerate(knot_axes)}
        self._interpolator = Interpolator(list(knot_axes), features)
        # Corners in order: a neutral one, the codes, lower knots, upper knots, scores.
        first_score = 1 + features.code_count + 2 * len(knot_axes)
        self.axes = []
        slots: list[tuple[int, ...]] = []
        size = 0
        for grid in grids:
            self.axes.append(axes := [self._corners(axis) for axis in grid.axes])
            shape = [len(axis.names) for axis in axes]
            if size + prod(shape) > MOST_CELLS or len(slots) > MOST_SLOTS:
                raise ValueError("the grids are too large")
            times = 0 if grid.times is None else first_score + scaler.position[grid.times]
            pairs = product(axes[0].at, axes[1].at if axes[1:] else [0])
            slots += [(*pair, times, prod(shape[1:]), size) for pair in pairs]
            size += prod(shape)
        columns = np.array(slots, np.intp).reshape(-1, 5).T
        self._first, self._second, self._times = columns[:3]
        self._stride, self._start = columns[3:, :, None].astype(np.int32)

    def locate(self, values: Values) -> tuple[Ints, Floats]:
        """The cell in each slot, and its weight."""
        rows = values.rows
        lower, upper_share = self._interpolator.place(values.filled)
        present = np.isfinite(rows.numeric.take(self._interpolator.sources, axis=0))
        upper_share *= present

        neutral = np.zeros((1, len(rows)), np.int32)
        cell = np.concatenate([neutral, np.maximum(rows.codes, 0), lower, lower + 1])
        weight = np.concatenate(
            [neutral + 1.0, rows.codes >= 0, present - upper_share, upper_share, values.scores]
        )
        cells = cell.take(self._first, axis=0) * self._stride
        cells += cell.take(self._second, axis=0)
        cells += self._start
        value = weight.take(self._first, axis=0) * weight.take(self._second, axis=0)
        value *= weight.take(self._times, axis=0)
        return cells, value

    def _corners(self, axis: LevelAxis | KnotAxis) -> Corners:
        features, name = self._features, axis.feature
        if isinstance(axis, KnotAxis):
            lower = 1 + features.code_count + self._knot_axes[axis]
            feature = features.numeric[features.position[name]]
            names = [
                f"day_of_year({name})@{spell(None, knot)}"
                if axis.day_of_year
                else f"{name}@{spell(feature, knot)}"
                for knot in axis.knots
            ]
            return Corners([lower, lower + len(self._knot_axes)], names)
        number = [category.name for category in features.categories].index(name)
        category, codes = features.categories[number], features.code_slices[number]
        at = range(1 + codes.start, 1 + codes.stop)
        if axis.of == "level":
            return Corners(at[:1], [f"{name}={level}" for level in category.level_names])
        if axis.of == "words":
            return Corners(at[1 + LEADING_WORDS :], [f"{name} has {w}" for w in category.words])
        return Corners([at[axis.of]], [f"{name} starts {words}" for words in category.phrases])


class Interpolator:
    """Knot axes laid end to end, so that one interpolation places a row on all of them."""

    def __init__(self, axes: Sequence[KnotAxis], features: FeatureSet) -> None:
        self.sources = np.array([features.position[axis.feature] for axis in axes], dtype=np.intp)
        self._yearly = np.flatnonzero([axis.day_of_year for axis in axes])
        self._low, self._high = (as_column([axis.knots[end] for axis in axes]) for end in (0, -1))
        self._length, self._start = self._high - self._low, as_column(range(0, 2 * len(axes), 2))
        self._last_cell = as_column([len(axis.knots) - 2 for axis in axes])
        marks = [
            (np.array(axis.knots) - self._low[at]) / self._length[at] + self._start[at]
            for at, axis in enumerate(axes)
        ]
        self._marks = np.concatenate([[-1.0], *marks])
        self._steps = np.concatenate([[0.0], *(np.arange(len(each)) for each in marks)])

    def place(self, filled: Floats) -> tuple[Ints, Floats]:
        """On each axis, the knot below each value, and how far the value is towards the next."""
        values = filled.take(self.sources, axis=0)
        if len(self._yearly):
            values[self._yearly] %= YEAR
        values = (np.minimum(np.maximum(values, self._low), self._high) - self._low) / self._length
        position = np.interp(values + self._start, self._marks, self._steps)
        lower = np.minimum(np.floor(position), self._last_cell)
        return lower.astype(np.int32), position - lower


def _terms(grid: Grid, number: int, axes: list[Corners]) -> list[Term]:
    sources = [axis.feature for axis in grid.axes] + ([] if grid.times is None else [grid.times])
    times = [] if grid.times is None else [f"score({grid.times})"]
    places = np.unravel_index(np.array(grid.cells, np.intp), [len(axis.names) for axis in axes])
    names = ([a.names[at] for at in along.tolist()] for a, along in zip(axes, places, strict=True))
    return [
        Term("*".join([*cell, *times]), tuple(dict.fromkeys(sources)), "grids", grid.part, number)
        for cell in zip(*names, strict=True)
    ]
