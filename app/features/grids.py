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

from app.core.arrays import Floats, Ints
from app.features.curves import Scores
from app.features.kinds import LEADING_WORDS, Category, Date, Number, code_lines, spell
from app.features.rows import Rows
from app.features.shapes import Grid, KnotAxis, LevelAxis
from app.features.terms import Term

YEAR = 365.2425
MOST_CELLS = 1 << 22
MOST_SLOTS = 20_000


class Placed(NamedTuple):
    """An axis's corners (lines of the arrays that `encode` builds) and the names of its cells."""

    corners: Sequence[int]
    names: Sequence[str]


class Grids:
    def __init__(
        self,
        grids: Sequence[Grid],
        scores: Scores,
        measures: Sequence[Number | Date],
        categories: Sequence[Category],
        first_term: int,
    ) -> None:
        self._measures = {measure.name: (at, measure) for at, measure in enumerate(measures)}
        lines = code_lines(categories)
        self._categories = {
            each.name: (at, each) for at, each in zip(lines, categories, strict=True)
        }
        knot_axes = dict.fromkeys(a for g in grids for a in g.axes if isinstance(a, KnotAxis))
        self._knot_axes = {axis: at for at, axis in enumerate(knot_axes)}
        self._knots = [
            (self._measures[a.feature][0], np.array(a.knots), np.arange(len(a.knots), dtype=float))
            for a in knot_axes
        ]
        self._sources = np.array([source for source, _, _ in self._knots], dtype=np.intp)
        self._last_cells = np.array([len(a.knots) - 2 for a in knot_axes], np.int32).reshape(-1, 1)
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
            times = 0 if grid.times is None else first_score + scores.line[grid.times]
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
        terms = self._table[cells]
        value *= terms >= 0
        return np.maximum(terms, 0, out=terms), value

    def locate(self, rows: Rows, filled: Floats, scores: Floats) -> tuple[Ints, Floats]:
        """The cell in each slot, counting on through the grids, and its weight."""
        position = np.empty((len(self._knots), len(rows)))
        for axis, (at, (source, knots, steps)) in zip(
            self._knot_axes, enumerate(self._knots), strict=True
        ):
            values = filled[source] % YEAR if axis.day_of_year else filled[source]
            position[at] = np.interp(values, knots, steps)
        lower = np.minimum(position.astype(np.int32), self._last_cells)
        present = np.isfinite(rows.measures[self._sources])
        upper_share = (position - lower) * present

        neutral = np.zeros((1, len(rows)), np.int32)
        cell = np.concatenate([neutral, np.maximum(rows.codes, 0), lower, lower + 1])
        weight = np.concatenate(
            [neutral + 1.0, rows.codes >= 0, present - upper_share, upper_share, scores]
        )
        cells = cell[self._first] * self._stride
        cells += cell[self._second]
        cells += self._start
        value = weight[self._first] * weight[self._second]
        value *= weight[self._times]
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
    names = ([axis.names[at] for at in along] for axis, along in zip(axes, places, strict=True))
    return [
        Term("*".join([*cell, *times]), tuple(dict.fromkeys(sources)), grid.part, number)
        for cell in zip(*names, strict=True)
    ]
