"""A design with the rows and the target that it is fitted to."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.core.matrix import Matrix
from pricefit.core.moments import Moments
from pricefit.features.design import Design
from pricefit.features.rows import Rows
from pricefit.parallel import in_parallel
from pricefit.training.data.batch import Batch
from pricefit.training.data.dataset import Dataset
from pricefit.training.fit.folds import Folds

# Keeps a wild estimate on the log scale from overflowing the sums of squares.
LARGEST_LOG = 300.0
MANY_TERMS = 300
CACHED_CELLS = 30_000_000


class ByGroup(dict[int, Any]):
    """A summary for each group, merged group by group."""

    def __add__(self, other: ByGroup) -> ByGroup:
        shared = {group: self[group] + other[group] for group in self.keys() & other.keys()}
        return ByGroup(self | other | shared)


@dataclass(frozen=True)
class Regression:
    """`dataset` is recoded for the design. A log fit sees no price below `floor`.

    With `cache`, the terms of rows in memory are kept from one pass to the next, if they fit.
    """

    dataset: Dataset
    design: Design
    log_target: bool
    floor: float = 0.0
    cache: bool = False
    _matrices: dict[int, tuple[Rows, Matrix]] = field(default_factory=dict, init=False)

    def as_target(self, prices: Floats) -> Floats:
        return np.log(np.maximum(prices, self.floor)) if self.log_target else prices

    def as_prices(self, estimates: Floats) -> Floats:
        return np.exp(np.minimum(estimates, LARGEST_LOG)) if self.log_target else estimates

    def errors(self, batch: Batch, theta: Floats) -> Floats:
        return self.as_target(batch.prices) - self.matrix(batch).times(theta[1:]) - theta[0]

    def matrix(self, batch: Batch) -> Matrix:
        if found := self._matrices.get(id(batch.rows)):
            return found[1]
        matrix = self.design.encode(batch.rows)
        cells = (len(matrix.dense) + 3 * len(matrix.index)) * len(self.dataset)
        if self.cache and not self.dataset.readers and cells <= CACHED_CELLS:
            self._matrices[id(batch.rows)] = batch.rows, matrix
        return matrix

    def by_group(self, batch: Batch) -> Iterator[tuple[int, slice, Matrix]]:
        """Each group's rows and terms. Encoding one group at a time reuses the memory."""
        whole = self.matrix(batch) if self.cache else None
        for group, at in batch.spans():
            yield group, at, whole.take(at) if whole else self.design.encode(batch.rows.take(at))

    def folds(self) -> Folds:
        """A pass for the moments of each group."""

        def summarise(batch: Batch) -> ByGroup:
            target = self.as_target(batch.prices)

            def of_group(part: tuple[int, slice, Matrix]) -> tuple[int, Moments]:
                group, at, matrix = part
                return group, Moments.of(matrix, target[at], batch.weights_at(at))

            # A lone batch has the cores to itself.
            if (
                self.cache
                and len(self.dataset.batches) == 1
                and len(self.design.terms) > MANY_TERMS
            ):
                return ByGroup(in_parallel(of_group, list(self.by_group(batch))))
            return ByGroup(map(of_group, self.by_group(batch)))

        return Folds(self.dataset.total(summarise), self.dataset.schema.time_column is not None)
