"""Interaction screening: which grids over two features would account for a fit's errors."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.features.scores import quantile_knots
from pricefit.features.terms.grids import Grid, KnotAxis, LevelAxis
from pricefit.training.auto.candidates import GridFinder, by_cell, threshold

STRONG_AXES = 8
STRONG_SURFACES = 6
LARGEST_TABLE = 100_000
MOST_GRID_TERMS = 130
MOST_INTERACTIONS = 20
FEWEST_CELL_ROWS = 3
# A cell's effect is screened as if it had this many more rows, all with no error.
SHRINKAGE = 5.0
PROMISING = 2.5


def screen_interactions(
    finder: GridFinder,
    numeric: Sequence[str],
    axes: Sequence[LevelAxis],
    errors: Floats,
    most_terms: int,
) -> list[Grid]:
    """The grids that best account for `errors`. Features and axes come strongest first."""
    errors = (errors - errors.mean()) / (errors.std() or 1)
    screened = []
    for grid in _candidates(finder, numeric[:STRONG_AXES], axes[:STRONG_AXES]):
        cells, value = finder.locate(grid)
        rows = by_cell(cells, value != 0 if grid.times else value)
        filled = np.flatnonzero(rows > threshold(rows, MOST_GRID_TERMS, FEWEST_CELL_ROWS))
        pull = by_cell(cells, value * errors)[filled]
        mass = by_cell(cells, value * value)[filled]
        # Errors of a fit hold less of any term than pure noise would: about half.
        gain = ((pull**2 - mass / 2) / (mass + SHRINKAGE)).sum()
        if len(filled) > 1 and (promise := gain / np.sqrt(len(filled))) > PROMISING:
            screened.append((promise, grid.with_cells(filled)))
    chosen: list[Grid] = []
    for _, grid in sorted(screened, key=lambda pair: -pair[0]):
        if len(grid.cells) <= most_terms and len(chosen) < MOST_INTERACTIONS:
            chosen.append(grid)
            most_terms -= len(grid.cells)
    return chosen


def _candidates(
    finder: GridFinder, numeric: Sequence[str], axes: Sequence[LevelAxis]
) -> Iterator[Grid]:
    def along(name: str, pieces: int) -> KnotAxis:
        return KnotAxis(feature=name, knots=quantile_knots(finder.ordered[name], pieces))

    def cells(axis: LevelAxis) -> int:
        category = next(c for c in finder.design.categories if c.name == axis.feature)
        return len(category.level_names if axis.of == "level" else category.phrases)

    found: list[tuple[tuple[LevelAxis | KnotAxis, ...], str | None]] = []
    found += [((axis,), name) for axis in axes for name in numeric]
    curved = [along(name, pieces) for name in numeric[:1] for pieces in (4, 12)]
    found += [((axis, curve), None) for axis in axes for curve in curved]
    for at, (first, second) in enumerate(combinations(axes, 2)):
        size = cells(first) * cells(second)
        if first.feature != second.feature and size <= LARGEST_TABLE:
            found.append(((first, second), None))
            found += [((first, second), name) for name in numeric[:1] if at < 2]
    for pieces in (4, 10):
        surfaces = [along(name, pieces) for name in numeric[:STRONG_SURFACES]]
        found += [(pair, None) for pair in combinations(surfaces, 2)]
    for grid_axes, times in dict.fromkeys(found):
        yield Grid(part="interactions", axes=grid_axes, times=times)
