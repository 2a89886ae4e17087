"""Moments: all that a least-squares fit needs to know about any number of rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.linalg import blas

from pricefit.core.arrays import Floats, Ints, Mask, submatrix
from pricefit.core.matrix import Matrix

# A spread this small beside the mean is the rounding of that mean, not variation.
ROUNDING = 1e-14


@dataclass(frozen=True, slots=True)
class Moments:
    """The weighted means and centred cross-products Σw·(x − x̄)(x − x̄)ᵀ of some columns.

    `weight` is the total of the rows' weights: their number, if they have none.
    """

    rows: int
    weight: float
    mean: Floats
    cross: Floats

    @classmethod
    def of_columns(cls, columns: Floats, weights: Floats | None = None) -> Self:
        """Summarise columns (k × n)."""
        none = columns[:0]
        terms = Matrix(columns[:-1], none.astype(int), none, len(columns) - 1)
        return cls.of(terms, columns[-1], weights)

    @classmethod
    def of(cls, matrix: Matrix, target: Floats, weights: Floats | None = None) -> Self:
        """Summarise the terms and, as the last column, the target."""
        rows, dense = len(target), len(matrix.dense)
        if weights is None:
            total, dense_mean = float(rows), np.append(matrix.dense.mean(axis=1), target.mean())
        else:
            total = float(weights.sum())
            dense_mean = np.append(matrix.dense @ weights, target @ weights) / total
        centred = np.empty((dense + 1, rows))
        np.subtract(matrix.dense, dense_mean[:-1, None], out=centred[:-1])
        np.subtract(target, dense_mean[-1], out=centred[-1])
        weighted = centred if weights is None else centred * weights
        if dense == matrix.width:
            return cls(rows, total, dense_mean, weighted @ centred.T)

        held = matrix.slots
        slots = sparse.csr_array((held.data, held.indices, held.indptr), (rows, matrix.width + 1))
        weighted_slots = slots if weights is None else sparse.diags_array(weights) @ slots
        sums = weighted_slots.sum(axis=0)
        cross = (weighted_slots.T @ slots).toarray(order="C")
        blas.dger(-1.0, sums, sums / total, a=cross.T, overwrite_a=True)
        # The centred columns sum to zero, so their products with the slots need no centring.
        beside = slots.T @ weighted.T
        at = np.append(np.arange(dense), matrix.width)
        beside[at] = weighted @ centred.T
        cross[:, at] = beside
        cross[at] = beside.T
        mean = sums / total
        mean[at] = dense_mean
        return cls(rows, total, mean, cross)

    def __add__(self, other: Moments) -> Moments:
        return merge([self, other])

    def with_target(self, mean: float, products: Floats, spread: float) -> Moments:
        """The same terms with another target: its mean, and its centred products and squares."""
        cross = self.cross.copy()
        cross[-1] = cross[:, -1] = np.append(products, spread)
        return Moments(self.rows, self.weight, np.append(self.mean[:-1], mean), cross)

    def select(self, columns: Ints | Mask) -> Moments:
        return Moments(self.rows, self.weight, self.mean[columns], submatrix(self.cross, columns))

    def without_target(self) -> Moments:
        return Moments(self.rows, self.weight, self.mean[:-1], self.cross[:-1, :-1])

    def about_zero(self) -> Moments:
        """The products as a fit through the origin sees them: nothing is centred."""
        raw = self.cross + self.weight * np.outer(self.mean, self.mean)
        return Moments(self.rows, self.weight, np.zeros_like(self.mean), raw)

    @property
    def sd(self) -> Floats:
        """Population standard deviations: exactly zero for constant columns."""
        sd = np.sqrt(np.maximum(self.cross.diagonal(), 0) / self.weight)
        return np.where(sd > ROUNDING * np.abs(self.mean), sd, 0.0)

    def correlation(self) -> Floats:
        """Correlations; a constant column has none, even with itself."""
        sd = self.sd
        inverse = np.divide(1 / np.sqrt(self.weight), sd, out=np.zeros_like(sd), where=sd > 0)
        correlation = self.cross * inverse
        correlation *= inverse[:, None]
        return correlation


def merge(parts: Iterable[Moments]) -> Moments:
    """The moments of all the rows: the parts' own products, and those of the parts' means."""
    first, *others = parts = list(parts)
    if not others:
        return first
    weights = np.array([part.weight for part in parts])
    # Measured from one part's mean, so that a constant column stays exactly constant.
    shifts = np.array([part.mean - first.mean for part in parts])
    shift = weights @ shifts / weights.sum()
    levers = (shifts - shift) * np.sqrt(weights)[:, None]
    cross = levers.T.copy() @ levers
    for part in parts:
        cross += part.cross
    rows = sum(part.rows for part in parts)
    return Moments(rows, float(weights.sum()), first.mean + shift, cross)
