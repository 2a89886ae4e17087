"""The one rule for which terms carry information of their own."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, get_lapack_funcs, lapack, solve_triangular

from pricefit.core.arrays import Floats, Mask

# A term is redundant when earlier terms explain all but this share of its variance. Rounding
# leaves about 1e-15 of an exact copy; the tenth power in NIST's Filip keeps about 1e-5.
REDUNDANT = 1e-11


@dataclass(frozen=True, slots=True)
class Basis:
    """The terms that are `kept`, and the Cholesky `factor` of their correlations."""

    kept: Mask
    factor: Floats

    @property
    def rank(self) -> int:
        return len(self.factor)

    @property
    def least_own_variance(self) -> float:
        """The smallest share of a kept term's variance that earlier terms do not explain."""
        return float(np.min(self.factor.diagonal(), initial=1.0) ** 2)

    def solve(self, right: Floats, *, transposed: bool = False) -> Floats:
        """factor⁻¹·right, or factor⁻ᵀ·right."""
        return solve_triangular(self.factor, right, int(transposed), lower=True, check_finite=False)

    def whitener(self, lengths: Floats) -> Floats:
        """W (terms × rank) with W·Wᵀ the inverse cross-product matrix of the kept terms.

        `lengths` are the square roots of that matrix's diagonal, for every term.
        """
        whitener = np.zeros((len(self.kept), self.rank))
        if self.rank:
            inverse, _ = lapack.dtrtri(self.factor, lower=True)
            whitener[self.kept] = inverse.T / lengths[self.kept, None]
        return whitener


def find_basis(correlation: Floats) -> Basis:
    """Keep each term, in order, unless the terms kept before it already explain it.

    Order decides, not pivoting, so the table and its folds drop the same one of two twins.
    """
    size = len(correlation)
    factor, failed = lapack.dpotrf(correlation.T, lower=True)
    if not failed and (factor.diagonal() ** 2 > REDUNDANT).all():
        return Basis(np.ones(size, bool), factor)
    if size == 1:
        return Basis(np.zeros(1, bool), np.empty((0, 0)))

    half = size // 2
    first = find_basis(correlation[:half, :half])
    shared = correlation[:half, half:][first.kept]
    explained = first.solve(shared)
    second = find_basis(correlation[half:, half:] - explained.T @ explained)

    factor = np.zeros((first.rank + second.rank,) * 2)
    factor[: first.rank, : first.rank] = first.factor
    factor[first.rank :, : first.rank] = explained.T[second.kept]
    factor[first.rank :, first.rank :] = second.factor
    return Basis(np.concatenate([first.kept, second.kept]), factor)


def cholesky(matrix: Floats, added_diagonal: Floats | float = 0.0) -> Floats:
    """The lower factor of a symmetric matrix plus a diagonal. It overwrites the matrix."""
    matrix[np.diag_indices_from(matrix)] += added_diagonal
    # The transpose is the same matrix, in the order in which LAPACK needs no copy.
    factor, failed = get_lapack_funcs("potrf", [matrix])(matrix.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("the matrix is not positive definite")
    return factor


def solve_factored(factor: Floats, right: Floats) -> Floats:
    """Solve L·Lᵀ·x = right. LAPACK's own routine is several times slower for one vector."""
    if not len(right):
        return right
    if factor.dtype == float:
        return blas.dtrsv(factor, blas.dtrsv(factor, right, lower=True), lower=True, trans=True)
    size = np.abs(right).max() or np.float64(1)
    half = blas.strsv(factor, right / size, lower=True)
    return blas.strsv(factor, half, lower=True, trans=True) * size
