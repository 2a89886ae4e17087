"""Terms that are zero for most rows: levels, words, seasons, places, and their interactions.

An axis puts a row at one or more *corners*, each a cell with a weight. A grid fills one slot
for each combination of its axes' corners. All grids are encoded together, in a few array
operations however many there are.
"""

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from pricefit.core.arrays import Floats, Ints
from pricefit.features.curves import Standardiser
from pricefit.features.kinds import LEADING_WORDS, Category, Date, Number, code_slices, spell
from pricefit.features.rows import Rows
from pricefit.features.shapes import Grid, KnotAxis, LevelAxis
from pricefit.features.terms import Term, per_feature

YEAR = 365.2425
MOST_CELLS = 1 << 22
MOST_SLOTS = 20_000


class Placed(NamedTuple):
    """An axis's corners (lines of the arrays that `encode` builds) and the names of its cells."""

    corners: Sequence[int]
    names: Sequence[str]


class Ruler:
    """Knot axes laid end to end, so that one interpolation places a row on all of them."""

    def __init__(self, axes: Sequence[KnotAxis], sources: Sequence[int]) -> None:
        self.sources = np.array(sources, dtype=np.intp)
        self._yearly = np.flatnonzero([axis.day_of_year for axis in axes])
        self._low, self._high = (per_feature([axis.knots[end] for axis in axes]) for end in (0, -1))
        self._length, self._start = self._high - self._low, per_feature(range(0, 2 * len(axes), 2))
        self._last_cell = per_feature([len(axis.knots) - 2 for axis in axes])
        marks = [
            (np.array(axis.knots) - low) / length + start
            for axis, low, length, start in zip(
                axes, self._low, self._length, self._start, strict=True
            )
        ]
        self._marks = np.concatenate([[-1.0], *marks])
        self._steps = np.concatenate([[0.0], *(np.arange(len(each)) for each in marks)])

    def read(self, filled: Floats) -> tuple[Ints, Floats]:
        """On each axis, the knot below each value, and how far the value is towards the next."""
        values = filled.take(self.sources, axis=0)
        if len(self._yearly):
            values[self._yearly] %= YEAR
        values = (np.minimum(np.maximum(values, self._low), self._high) - self._low) / self._length
        position = np.interp(values + self._start, self._marks, self._steps)
        lower = np.minimum(np.floor(position), self._last_cell)
        return lower.astype(np.int32), position - lower


class Grids:
    def __init__(
        self,
        grids: Sequence[Grid],
        scores: Standardiser,
        measures: Sequence[Number | Date],
        categories: Sequence[Category],
        first_term: int,
    ) -> None:
        self._measures = {measure.name: (at, measure) for at, measure in enumerate(measures)}
        lines = code_slices(categories)
        self._categories = {
            each.name: (at, each) for at, each in zip(lines, categories, strict=True)
        }
        knot_axes = dict.fromkeys(a for g in grids for a in g.axes if isinstance(a, KnotAxis))
        self._knot_axes = {axis: at for at, axis in enumerate(knot_axes)}
        self._ruler = Ruler(list(knot_axes), [self._measures[a.feature][0] for a in knot_axes])
        # Corners in order: a neutral one, the lines of codes, lower knots, upper knots, scores.
        self._first_knot = 1 + sum(category.width for category in categories)
        first_score = self._first_knot + 2 * len(knot_axes)

        self.terms: list[Term] = []
        tables = [np.empty(0, np.int32)]
        slots: list[tuple[int, ...]] = []
        size = 0
        for number, grid in enumerate(grids):
            axes = [self._place(axis) for axis in grid.axes]
            shape = [len(axis.names) for axis in axes]
            if size + prod(shape) > MOST_CELLS or len(slots) > MOST_SLOTS:
                raise ValueError("the grids are too large")
            times = 0 if grid.times is None else first_score + scores.position[grid.times]
            first, second = axes[0].corners, axes[1].corners if axes[1:] else [0]
            slots += [(*pair, times, prod(shape[1:]), size) for pair in product(first, second)]
            table = np.full(prod(shape), -1, np.int32)
            table[list(grid.cells)] = first_term + len(self.terms) + np.arange(len(grid.cells))
            tables.append(table)
            size += len(table)
            self.terms += _terms(grid, number, axes)
        self._table = np.concatenate(tables)
        self._first, self._second, self._times, stride, start = np.reshape(slots, (-1, 5)).T.astype(
            np.intp
        )
        self._stride, self._start = (
            stride[:, None].astype(np.int32),
            start[:, None].astype(np.int32),
        )

    def encode(self, rows: Rows, filled: Floats, scores: Floats) -> tuple[Ints, Floats]:
        """The term and the value in each slot."""
        cells, value = self.locate(rows, filled, scores)
        terms = self._table.take(cells)
        value *= terms >= 0
        return np.maximum(terms, 0, out=terms), value

    def locate(self, rows: Rows, filled: Floats, scores: Floats) -> tuple[Ints, Floats]:
        """The cell in each slot, counting on through the grids, and its weight."""
        lower, upper_share = self._ruler.read(filled)
        present = np.isfinite(rows.measures.take(self._ruler.sources, axis=0))
        upper_share *= present

        neutral = np.zeros((1, len(rows)), np.int32)
        cell = np.concatenate([neutral, np.maximum(rows.codes, 0), lower, lower + 1])
        weight = np.concatenate(
            [neutral + 1.0, rows.codes >= 0, present - upper_share, upper_share, scores]
        )
        cells = cell.take(self._first, axis=0) * self._stride
        cells += cell.take(self._second, axis=0)
        cells += self._start
        value = weight.take(self._first, axis=0) * weight.take(self._second, axis=0)
        value *= weight.take(self._times, axis=0)
        return cells, value

    def _place(self, axis: LevelAxis | KnotAxis) -> Placed:
        if isinstance(axis, KnotAxis):
            lower = self._first_knot + self._knot_axes[axis]
            measure = None if axis.day_of_year else self._measures[axis.feature][1]
            name = f"day_of_year({axis.feature})" if axis.day_of_year else axis.feature
            names = [f"{name}@{spell(measure, knot)}" for knot in axis.knots]
            return Placed([lower, lower + len(self._knot_axes)], names)
        lines, category = self._categories[axis.feature]
        corners, name = range(1 + lines.start, 1 + lines.stop), category.name
        if axis.of == "level":
            return Placed(corners[:1], [f"{name}={level}" for level in category.level_names])
        if axis.of == "words":
            names = [f"{name} has {word}" for word in category.words]
            return Placed(corners[1 + LEADING_WORDS :], names)
        return Placed([corners[axis.of]], [f"{name} starts {words}" for words in category.phrases])


def _terms(grid: Grid, number: int, axes: list[Placed]) -> list[Term]:
    sources = [axis.feature for axis in grid.axes] + ([] if grid.times is None else [grid.times])
    times = [] if grid.times is None else [f"score({grid.times})"]
    places = np.unravel_index(np.array(grid.cells, np.intp), [len(axis.names) for axis in axes])
    names = (
        [axis.names[at] for at in along.tolist()] for axis, along in zip(axes, places, strict=True)
    )
    return [
        Term("*".join([*cell, *times]), tuple(dict.fromkeys(sources)), grid.part, number)
        for cell in zip(*names, strict=True)
    ]
