"""A design with the rows and the target that it is fitted to."""

from dataclasses import dataclass, field
from functools import cached_property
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
RUN_ROWS = 4096
CACHED_CELLS = 20_000_000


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
        whole, weights = self._cached(batch), theta[1:]
        fitted = whole.times(weights) if whole else self.design.times(batch.rows, weights)
        return self.as_target(batch.prices) - fitted - theta[0]

    def matrix(self, batch: Batch, at: slice | None = None) -> Matrix:
        """The terms of the rows, or of some. Encoding a few at a time reuses the memory."""
        if whole := self._cached(batch):
            return whole.take(at) if at else whole
        return self.design.encode(batch.rows.take(at) if at else batch.rows)

    def runs(self, batch: Batch) -> list[slice | None]:
        """Parts of the batch for `matrix`: the whole, if its terms are cached."""
        size = max(self.design.run_rows, RUN_ROWS)
        starts = range(0, len(batch), size)
        return [None] if self._fits else [slice(start, start + size) for start in starts]

    def _cached(self, batch: Batch) -> Matrix | None:
        if id(batch.rows) not in self._matrices and self._fits:
            self._matrices[id(batch.rows)] = batch.rows, self.design.encode(batch.rows)
        return found[1] if (found := self._matrices.get(id(batch.rows))) else None

    @cached_property
    def _fits(self) -> bool:
        if not self.cache or self.dataset.readers:
            return False
        one = self.design.encode(self.design.unknown_rows(1))
        return (len(one.dense) + 3 * len(one.index)) * len(self.dataset) <= CACHED_CELLS

    def folds(self) -> Folds:
        """A pass for the moments of each group."""

        def summarise(batch: Batch) -> ByGroup:
            target = self.as_target(batch.prices)

            self._cached(batch)  # before any threads start

            def of_group(span: tuple[int, slice]) -> tuple[int, Moments]:
                group, at = span
                return group, Moments.of(self.matrix(batch, at), target[at], batch.weights_at(at))

            # A lone batch has the cores to itself.
            if (
                self.cache
                and len(self.dataset.batches) == 1
                and len(self.design.terms) > MANY_TERMS
            ):
                return ByGroup(in_parallel(of_group, list(batch.spans())))
            return ByGroup(map(of_group, batch.spans()))

        return Folds(self.dataset.total(summarise), self.dataset.schema.time_column is not None)
