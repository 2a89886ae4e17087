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
    """The count, means and centred cross-products Σ(x − x̄)(x − x̄)ᵀ of some columns."""

    count: float
    mean: Floats
    cross: Floats

    @classmethod
    def of_columns(cls, columns: Floats) -> Self:
        """Summarise columns (k × n)."""
        mean = columns.mean(axis=1)
        centred = columns - mean[:, None]
        return cls(columns.shape[1], mean, centred @ centred.T)

    @classmethod
    def of(cls, matrix: Matrix, target: Floats) -> Self:
        """Summarise the terms and, as the last column, the target."""
        count, dense = len(target), len(matrix.dense)
        dense_mean = np.append(matrix.dense.mean(axis=1), target.mean())
        centred = np.empty((dense + 1, count))
        np.subtract(matrix.dense, dense_mean[:-1, None], out=centred[:-1])
        np.subtract(target, dense_mean[-1], out=centred[-1])
        if dense == matrix.width:
            return cls(count, dense_mean, centred @ centred.T)

        held = matrix.slots
        slots = sparse.csr_array((held.data, held.indices, held.indptr), (count, matrix.width + 1))
        sums = slots.sum(axis=0)
        cross = (slots.T @ slots).toarray(order="C")
        blas.dger(-1.0, sums, sums / count, a=cross.T, overwrite_a=True)
        # The centred columns sum to zero, so their products with the slots need no centring.
        beside = slots.T @ centred.T
        at = np.append(np.arange(dense), matrix.width)
        beside[at] = centred @ centred.T
        cross[:, at] = beside
        cross[at] = beside.T
        mean = sums / count
        mean[at] = dense_mean
        return cls(count, mean, cross)

    def __add__(self, other: Moments) -> Moments:
        return merge([self, other])

    def with_target(self, mean: float, products: Floats, spread: float) -> Moments:
        """The same terms with another target: its mean, and its centred products and squares."""
        cross = self.cross.copy()
        cross[-1] = cross[:, -1] = np.append(products, spread)
        return Moments(self.count, np.append(self.mean[:-1], mean), cross)

    def select(self, columns: Ints | Mask) -> Moments:
        return Moments(self.count, self.mean[columns], submatrix(self.cross, columns))

    def without_target(self) -> Moments:
        return Moments(self.count, self.mean[:-1], self.cross[:-1, :-1])

    def about_zero(self) -> Moments:
        """The products as a fit through the origin sees them: nothing is centred."""
        raw = self.cross + self.count * np.outer(self.mean, self.mean)
        return Moments(self.count, np.zeros_like(self.mean), raw)

    @property
    def sd(self) -> Floats:
        """Population standard deviations: exactly zero for constant columns."""
        sd = np.sqrt(np.maximum(self.cross.diagonal(), 0) / self.count)
        return np.where(sd > ROUNDING * np.abs(self.mean), sd, 0.0)

    def correlation(self) -> Floats:
        """Correlations; a constant column has none, even with itself."""
        sd = self.sd
        inverse = np.divide(1 / np.sqrt(self.count), sd, out=np.zeros_like(sd), where=sd > 0)
        correlation = self.cross * inverse
        correlation *= inverse[:, None]
        return correlation


def merge(parts: Iterable[Moments]) -> Moments:
    """The moments of all the rows: the parts' own products, and those of the parts' means."""
    first, *others = parts = list(parts)
    if not others:
        return first
    counts = np.array([part.count for part in parts])
    # Measured from one part's mean, so that a constant column stays exactly constant.
    shifts = np.array([part.mean - first.mean for part in parts])
    shift = counts @ shifts / counts.sum()
    levers = (shifts - shift) * np.sqrt(counts)[:, None]
    cross = levers.T.copy() @ levers
    for part in parts:
        cross += part.cross
    return Moments(float(counts.sum()), first.mean + shift, cross)
