"""What is regressed on what."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.core.matrix import Matrix
from pricefit.features.design import Design
from pricefit.features.rows import Rows
from pricefit.training.blocks import Block
from pricefit.training.sales import KeptSales, Sales

# Keeps an estimate that has run wild on the log scale from overflowing the sums of squares.
LARGEST_LOG = 300.0
KEPT_CELLS = 30_000_000


@dataclass(frozen=True)
class Regression:
    """A log fit sees no price below `floor`."""

    sales: Sales
    design: Design
    log_target: bool
    floor: float = 0.0

    def target(self, block: Block) -> Floats:
        return self.as_target(block.prices)

    def as_target(self, prices: Floats) -> Floats:
        return np.log(np.maximum(prices, self.floor)) if self.log_target else prices

    def as_prices(self, estimates: Floats) -> Floats:
        return np.exp(np.minimum(estimates, LARGEST_LOG)) if self.log_target else estimates

    def matrix(self, block: Block) -> Matrix:
        """The block's terms. An automatic design's are costly, so they are kept if they fit."""
        if found := self._matrices.get(id(block.rows)):
            return found[1]
        matrix = self.design.encode(block.rows)
        lines = len(matrix.dense) + 3 * len(matrix.index)
        if (
            self.design.shapes
            and isinstance(self.sales, KeptSales)
            and lines * len(self.sales) <= KEPT_CELLS
        ):
            self._matrices[id(block.rows)] = block.rows, matrix
        return matrix

    def by_group(self, block: Block) -> Iterator[tuple[int, slice, Matrix]]:
        """Each group's rows and terms. A plain design's are made as needed, in reused memory."""
        whole = self.matrix(block) if self.design.shapes else None
        for group, at in block.spans():
            yield group, at, whole.take(at) if whole else self.design.encode(block.rows.take(at))

    @cached_property
    def _matrices(self) -> dict[int, tuple[Rows, Matrix]]:
        return {}
