"""Grids that a design could have: which of their cells the rows fill, and which look useful."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from math import cos, radians

import numpy as np

from pricefit.core.arrays import Floats, Ints, Mask
from pricefit.features.design import Design
from pricefit.features.grids import YEAR, Grids
from pricefit.features.kinds import LEADING_WORDS, Category
from pricefit.features.rows import Rows
from pricefit.features.shapes import Grid, KnotAxis, LevelAxis
from pricefit.training.auto.smooth import knots_of, ordered_values

LATITUDE = re.compile(r"(?<![a-z])lat(?:t?itude?)?(?![a-z])", re.IGNORECASE)
LONGITUDE = re.compile(r"(?<![a-z])(?:lng|lon|long(?:t?itude?)?)(?![a-z])", re.IGNORECASE)
# Cells across the area that the sales cover, from a whole district down to a few streets.
LOCATION_SCALES = (4, 8, 16, 32, 64, 128, 256)
FEWEST_PLACE_ROWS = 1.5

STRONG_AXES = 8
STRONG_SURFACES = 6
LARGEST_TABLE = 100_000
MOST_GRID_TERMS = 130
MOST_INTERACTIONS = 20
FEWEST_CELL_ROWS = 3
# A cell's effect is screened as if it had this many more rows, all with no error.
SHRINKAGE = 5.0
PROMISING = 2.5


class Survey:
    """`design` has shapes; `rows` are encoded for it."""

    def __init__(self, design: Design, rows: Rows) -> None:
        self._design, self._rows = design, rows
        self._filled = design.fill(rows)
        self._scores = design.scores.encode(self._filled)
        self._ordered = {
            measure.name: ordered_values(values)
            for measure, values in zip(design.measures, rows.measures, strict=True)
        }

    def level_grids(self) -> list[Grid]:
        """An effect for each level of each category, and for the phrases and words of text."""
        grids = []
        for category in self._design.categories:
            grids.append(Grid(part="line", axes=(LevelAxis(feature=category.name),)))
            if category.phrases:
                kinds = [*range(1, LEADING_WORDS + 1), *["words"] * bool(category.words)]
                axes = (
                    LevelAxis.model_validate({"feature": category.name, "of": of}) for of in kinds
                )
                grids += [Grid(part="words", axes=(axis,)) for axis in axes]
        return _with_cells(grids, [self._support(grid) for grid in grids], 0)

    def seasons(self) -> list[Grid]:
        months = tuple(np.linspace(0, YEAR, 13).round().tolist())
        grids = [
            Grid(part="season", axes=(KnotAxis(feature=date.name, knots=months, day_of_year=True),))
            for date in self._design.dates
            if date.highest - date.lowest > YEAR
        ]
        return _with_cells(grids, [self._support(grid) for grid in grids], 0)

    def locations(self, most_terms: int) -> list[Grid]:
        """Square grids at several scales, with terms at the points that have the most sales."""
        north, east = self._coordinate(LATITUDE, 90), self._coordinate(LONGITUDE, 360)
        if not north or not east or north == east:
            return []
        # A degree of longitude shrinks towards the poles.
        lengths = {north: 1.0, east: max(cos(radians(np.median(self._ordered[north]))), 0.1)}
        bulk = {name: np.quantile(self._ordered[name], [0.02, 0.98]) for name in lengths}
        extent = max(np.ptp(bulk[name]) * length for name, length in lengths.items())
        if extent < 1e-6:
            return []

        def axis(name: str, scale: int, shift: float) -> KnotAxis:
            step, margin = extent / lengths[name] / scale, extent / lengths[name] / 4
            low = max(self._ordered[name][0], bulk[name][0] - margin) - shift % 1 * step
            high = min(self._ordered[name][-1], bulk[name][1] + margin)
            knots = low + step * np.arange(int((high - low) / step) + 2)
            return KnotAxis(feature=name, knots=knots.round(3 - int(np.log10(step))).tolist())

        # Shifted, so that the finer grids do not share the coarser ones' lines.
        grids = [
            Grid(
                part="location", axes=(axis(north, scale, 0.37 * at), axis(east, scale, 0.61 * at))
            )
            for at, scale in enumerate(LOCATION_SCALES)
        ]
        supports = [self._support(grid) for grid in grids]
        return _with_cells(
            grids, supports, _cut(np.concatenate(supports), most_terms, FEWEST_PLACE_ROWS)
        )

    def interactions(
        self, measures: Sequence[str], axes: Sequence[LevelAxis], errors: Floats, most_terms: int
    ) -> list[Grid]:
        """The grids that best account for `errors`. Measures and axes come strongest first."""
        errors = (errors - errors.mean()) / (errors.std() or 1)
        screened = []
        for grid in self._candidates(measures[:STRONG_AXES], axes[:STRONG_AXES]):
            cells, value = self._locate(grid)
            rows = _by_cell(cells, value != 0 if grid.times else value)
            filled = np.flatnonzero(rows > _cut(rows, MOST_GRID_TERMS, FEWEST_CELL_ROWS))
            pull = _by_cell(cells, value * errors)[filled]
            mass = _by_cell(cells, value * value)[filled]
            # Errors of a fit hold less of any term than pure noise would: about half.
            gain = ((pull**2 - mass / 2) / (mass + SHRINKAGE)).sum()
            if len(filled) > 1 and (promise := gain / np.sqrt(len(filled))) > PROMISING:
                screened.append(
                    (promise, grid.model_copy(update={"cells": tuple(filled.tolist())}))
                )
        chosen: list[Grid] = []
        for _, grid in sorted(screened, key=lambda pair: -pair[0]):
            if len(grid.cells) <= most_terms and len(chosen) < MOST_INTERACTIONS:
                chosen.append(grid)
                most_terms -= len(grid.cells)
        return chosen

    def _candidates(self, measures: Sequence[str], axes: Sequence[LevelAxis]) -> Iterator[Grid]:
        def along(name: str, pieces: int) -> KnotAxis:
            return KnotAxis(feature=name, knots=knots_of(self._ordered[name], pieces))

        found: list[tuple[tuple[LevelAxis | KnotAxis, ...], str | None]] = []
        found += [((axis,), name) for axis in axes for name in measures]
        curved = [along(name, pieces) for name in measures[:1] for pieces in (4, 12)]
        found += [((axis, curve), None) for axis in axes for curve in curved]
        for at, (first, second) in enumerate(combinations(axes, 2)):
            size = self._size(first) * self._size(second)
            if first.feature != second.feature and size <= LARGEST_TABLE:
                found.append(((first, second), None))
                found += [((first, second), name) for name in measures[:1] if at < 2]
        for pieces in (4, 10):
            surfaces = [along(name, pieces) for name in measures[:STRONG_SURFACES]]
            found += [(pair, None) for pair in combinations(surfaces, 2)]
        for grid_axes, times in dict.fromkeys(found):
            yield Grid(part="interactions", axes=grid_axes, times=times)

    def _size(self, axis: LevelAxis) -> int:
        category: Category = next(c for c in self._design.categories if c.name == axis.feature)
        return len(category.level_names if axis.of == "level" else category.phrases)

    def _coordinate(self, pattern: re.Pattern[str], limit: float) -> str | None:
        for number in self._design.numbers:
            values = self._ordered[number.name]
            if pattern.search(number.name) and len(values) and np.median(np.abs(values)) <= limit:
                return number.name
        return None

    def _locate(self, grid: Grid) -> tuple[Ints, Floats]:
        design = self._design
        grids = Grids([grid], design.scores, design.measures, design.categories, 0)
        return grids.locate(self._rows, self._filled, self._scores)

    def _support(self, grid: Grid) -> Floats:
        """How many rows' worth each cell has."""
        return _by_cell(*self._locate(grid))


def _by_cell(cells: Ints, amounts: Floats | Mask) -> Floats:
    return np.bincount(cells.ravel(), amounts.ravel()).astype(float, copy=False)


def _cut(support: Floats, most: int, fewest: float) -> float:
    """The support that a cell must exceed, for at most `most` to do so."""
    above = support[support > fewest]
    return float(np.partition(above, -most - 1)[-most - 1]) if len(above) > most else fewest


def _with_cells(grids: list[Grid], supports: list[Floats], cut: float) -> list[Grid]:
    return [
        grid.model_copy(update={"cells": tuple(np.flatnonzero(support > cut).tolist())})
        for grid, support in zip(grids, supports, strict=True)
        if (support > cut).any()
    ]
