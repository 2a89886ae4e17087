"""A design matrix that never spells out its one-hot columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from pricefit.core.arrays import Floats, Ints

# Up to this many gathered numbers, indexing is quicker than setting up a sparse product.
GATHER_LIMIT = 20_000
NO_BLOCK = range(0)


@dataclass
class Matrix:
    """n rows of `width` terms, stored term by term.

    The first terms are `dense` (d × n). Of the rest a row has few that are not zero, each
    in one of its s slots: `index` (s × n) names the term and `value` (s × n) holds it. A `block`
    of those terms are indicators of which a row has at most one.
    """

    dense: Floats
    index: Ints
    value: Floats
    width: int
    block: range = NO_BLOCK

    def take(self, rows: slice | Ints) -> Matrix:
        parts = self.dense[:, rows], self.index[:, rows], self.value[:, rows]
        return Matrix(*parts, self.width, self.block)

    def times(self, weights: Floats | sparse.csr_array) -> Floats:
        """X·w, for one vector of weights (width) or several (width × m), which may be sparse."""
        product = self.dense.T @ weights[: len(self.dense)]
        if not self.index.size:
            return product
        if not isinstance(weights, np.ndarray):
            product += (self.slots @ weights).toarray()
        elif weights.ndim == 1:
            product += np.einsum("sn,sn->n", self.value, weights.take(self.index))
        elif self.index.size * weights.shape[1] <= GATHER_LIMIT:
            product += (self.value.T[:, None] @ weights.take(self.index.T, axis=0))[:, 0]
        else:
            product += self.slots @ weights
        return product

    def transposed_times(self, per_row: Floats) -> Floats:
        """Xᵀ·r, for one vector (n) or several (n × m), in the precision of r."""
        total = np.zeros((self.width, *per_row.shape[1:]), per_row.dtype)
        total[: len(self.dense)] = self.dense @ per_row
        return total + self.slots.T @ per_row if self.index.size else total

    @cached_property
    def slots(self) -> sparse.csr_array:
        """The terms held in slots, as an n × width matrix that is zero on the dense terms."""
        slots, rows = self.index.shape
        starts = np.arange(rows + 1, dtype=self.index.dtype) * slots
        parts = (self.value.T.flatten(), self.index.T.flatten(), starts)
        matrix = sparse.csr_array(parts, shape=(rows, self.width))
        matrix.eliminate_zeros()
        return matrix
