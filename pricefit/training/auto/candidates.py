"""Grids for levels, seasons and places, with a term for each cell that rows fill."""

from collections.abc import Mapping
from math import cos, radians

import numpy as np

from pricefit.core.arrays import Floats, Ints, Mask
from pricefit.features.columns import LEADING_WORDS
from pricefit.features.design import Design
from pricefit.features.rows import Rows
from pricefit.features.terms.grids import YEAR, Grid, Grids, KnotAxis, LevelAxis, Locator

# Cells across the area that the sales cover, from a whole district down to a few streets.
LOCATION_SCALES = (4, 8, 16, 32, 64, 128, 256)
FEWEST_PLACE_ROWS = 1.5


class GridFinder:
    """For a design with no grids yet, its `rows`, and each numeric feature's sorted values."""

    def __init__(self, design: Design, rows: Rows, ordered: Mapping[str, Floats]) -> None:
        self.design, self.rows, self.ordered = design, rows, ordered
        self._values = design.values(rows)

    def with_grids(self, grids: list[Grid]) -> Design:
        design = self.design
        return Design(design.features, [*design.kinds, Grids(grids=tuple(grids))], design.scores)

    def locate(self, grid: Grid) -> tuple[Ints, Floats]:
        return Locator([grid], self.design, self.design.scaler).locate(self._values)

    def levels(self) -> list[Grid]:
        """An effect for each level of each category, and for the phrases and words of text."""
        grids = []
        for category in self.design.categories:
            grids.append(Grid(part="line", axes=(LevelAxis(feature=category.name),)))
            if category.phrases:
                kinds = [*range(1, LEADING_WORDS + 1), *["words"] * bool(category.words)]
                axes = (
                    LevelAxis.model_validate({"feature": category.name, "of": of}) for of in kinds
                )
                grids += [Grid(part="words", axes=(axis,)) for axis in axes]
        # Levels in an order have steps instead.
        ordered = {category.name: category.ordered for category in self.design.categories}
        return [
            grid.with_cells(cells[cells >= ordered[grid.axes[0].feature]])
            for grid in self._occupied(grids)
            for cells in [np.array(grid.cells)]
        ]

    def seasons(self) -> list[Grid]:
        months = tuple(np.linspace(0, YEAR, 13).round().tolist())
        grids = [
            Grid(part="season", axes=(KnotAxis(feature=date.name, knots=months, day_of_year=True),))
            for date in self.design.dates
            if date.highest - date.lowest > YEAR and not date.direction
        ]
        return self._occupied(grids)

    def locations(self, most_terms: int) -> list[Grid]:
        """Square grids at several scales, with terms at the points that have the most sales."""
        if not self.design.coordinates or any(
            self.design.directions[self.design.position[name]] for name in self.design.coordinates
        ):
            return []
        north, east = self.design.coordinates
        # A degree of longitude shrinks towards the poles.
        lengths = {north: 1.0, east: max(cos(radians(np.median(self.ordered[north]))), 0.1)}
        bulk = {name: np.quantile(self.ordered[name], [0.02, 0.98]) for name in lengths}
        extent = max(np.ptp(bulk[name]) * length for name, length in lengths.items())
        if extent < 1e-6:
            return []

        def axis(name: str, scale: int, shift: float) -> KnotAxis:
            step, margin = extent / lengths[name] / scale, extent / lengths[name] / 4
            low = max(self.ordered[name][0], bulk[name][0] - margin) - shift % 1 * step
            high = min(self.ordered[name][-1], bulk[name][1] + margin)
            knots = low + step * np.arange(int((high - low) / step) + 2)
            return KnotAxis(feature=name, knots=knots.round(3 - int(np.log10(step))).tolist())

        # Shifted, so that the finer grids do not share the coarser ones' lines.
        grids = [
            Grid(
                part="location", axes=(axis(north, scale, 0.37 * at), axis(east, scale, 0.61 * at))
            )
            for at, scale in enumerate(LOCATION_SCALES)
        ]
        return self._occupied(grids, most_terms, FEWEST_PLACE_ROWS)

    def _occupied(
        self, grids: list[Grid], most: int | None = None, fewest: float = 0
    ) -> list[Grid]:
        """The grids with their cells of over `fewest` rows; in all, the `most` fullest."""
        supports = [by_cell(*self.locate(grid)) for grid in grids]
        cut = fewest if most is None else threshold(np.concatenate(supports), most, fewest)
        return [
            grid.with_cells(np.flatnonzero(support > cut))
            for grid, support in zip(grids, supports, strict=True)
            if (support > cut).any()
        ]


def by_cell(cells: Ints, amounts: Floats | Mask) -> Floats:
    return np.bincount(cells.ravel(), amounts.ravel()).astype(float, copy=False)


def threshold(support: Floats, most: int, fewest: float) -> float:
    """The support that a cell must exceed, for at most `most` to do so."""
    above = support[support > fewest]
    return float(np.partition(above, -most - 1)[-most - 1]) if len(above) > most else fewest
