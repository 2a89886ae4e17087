"""Moments: all that a least-squares fit needs to know about any number of rows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from scipy.linalg import blas

from pricefit.core.arrays import Floats, Ints, Mask, submatrix
from pricefit.core.matrix import NO_BLOCK, Matrix

# A spread this small beside the mean is the rounding of that mean, not variation.
ROUNDING = 1e-14


@dataclass(frozen=True)
class Moments:
    """The weighted means and centred cross-products Σw·(x − x̄)(x − x̄)ᵀ of some columns.

    `weight` is the total of the rows' weights: their number, if they have none. A `block` of
    columns are indicators of which a row has at most one. Their products with each other follow
    from their means, so `products` are those of every column with each one `outside` the block.
    """

    rows: int
    weight: float
    mean: Floats
    products: Floats
    block: range = NO_BLOCK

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

        held, outside = matrix.slots, _outside(matrix.width + 1, matrix.block)
        slots = sparse.csr_array((held.data, held.indices, held.indptr), (rows, matrix.width + 1))
        weighted_slots = slots if weights is None else sparse.diags_array(weights) @ slots
        sums = weighted_slots.sum(axis=0)
        products = weighted_slots.T @ (slots[:, outside] if matrix.block else slots)
        # It comes column by column, and the transpose of a square one is the same.
        products = (products if matrix.block else products.T).toarray(order="C")
        blas.dger(-1.0, sums[outside], sums / total, a=products.T, overwrite_a=True)
        # The centred columns sum to zero, so their products with the slots need no centring.
        beside = slots.T @ weighted.T
        at = np.append(np.arange(dense), -1)
        beside[at] = weighted @ centred.T
        products[:, at] = beside
        products[at] = beside[outside].T
        mean = sums / total
        mean[at] = dense_mean
        return cls(rows, total, mean, products, matrix.block)

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        return type(self), (self.rows, self.weight, self.mean, self.products, self.block)

    @cached_property
    def outside(self) -> Ints:
        return _outside(len(self.mean), self.block)

    @cached_property
    def cross(self) -> Floats:
        """Every column's products with every other."""
        if not self.block:
            return self.products
        roots = self.mean * np.sqrt(self.weight)
        cross = np.outer(-roots, roots)
        cross[:, self.outside], cross[self.outside] = self.products, self.products.T
        np.fill_diagonal(cross, self.squares)
        return cross

    @property
    def squares(self) -> Floats:
        """The diagonal of `cross`."""
        squares = (
            self.weight * self.mean * (1 - self.mean) if self.block else np.empty_like(self.mean)
        )
        squares[self.outside] = self.products[self.outside, np.arange(len(self.outside))]
        return squares

    def times(self, weights: Floats | sparse.sparray) -> Floats:
        """weights·`cross`, for rows of weights."""
        if not self.block:
            return weights @ self.products
        weights = weights if isinstance(weights, np.ndarray) else weights.toarray()
        found, own, shares = np.empty(weights.shape), weights[:, self.block], self.mean[self.block]
        found[:, self.outside] = weights @ self.products
        found[:, self.block] = weights[:, self.outside] @ self.products[self.block].T
        found[:, self.block] += self.weight * shares * (own - own @ shares[:, None])
        return found

    def __add__(self, other: Moments) -> Moments:
        return merge([self, other])

    def with_target(self, mean: float, products: Floats, spread: float) -> Moments:
        """The same terms with another target: its mean, and its centred products and squares."""
        changed, column = self.products.copy(), np.append(products, spread)
        changed[:, -1], changed[-1] = column, column[self.outside]
        return replace(self, mean=np.append(self.mean[:-1], mean), products=changed)

    def select(self, columns: Ints | Mask) -> Moments:
        at = np.flatnonzero(columns) if columns.dtype == bool else columns
        if self.block and np.isin(at, self.outside).all():
            cross = self.products[at][:, self.outside.searchsorted(at)]
        else:
            cross = submatrix(self.cross, at)
        return Moments(self.rows, self.weight, self.mean[at], cross)

    def without_target(self) -> Moments:
        return replace(self, mean=self.mean[:-1], products=self.products[:-1, :-1])

    def about_zero(self) -> Moments:
        """The products as a fit through the origin sees them: nothing is centred."""
        raw = self.cross + self.weight * np.outer(self.mean, self.mean)
        return Moments(self.rows, self.weight, np.zeros_like(self.mean), raw)

    @property
    def sd(self) -> Floats:
        """Population standard deviations: exactly zero for constant columns."""
        sd = np.sqrt(np.maximum(self.squares, 0) / self.weight)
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
    products = levers.T.copy() @ levers[:, first.outside]
    for part in parts:
        products += part.products
    rows = sum(part.rows for part in parts)
    return Moments(rows, float(weights.sum()), first.mean + shift, products, first.block)


def _outside(columns: int, block: range) -> Ints:
    return np.append(np.arange(block.start), np.arange(block.stop, columns))
