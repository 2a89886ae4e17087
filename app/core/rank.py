"""The one rule for which terms carry information of their own."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack, solve_triangular

from app.core.arrays import Floats, Mask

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
    factor, failed = lapack.dpotrf(correlation, lower=True)
    if not failed and (factor.diagonal() ** 2 > REDUNDANT).all():
        return Basis(np.ones(size, bool), factor)
    if size == 1:
        return Basis(np.zeros(1, bool), np.empty((0, 0)))

    half = size // 2
    first = find_basis(correlation[:half, :half])
    shared = correlation[:half, half:][first.kept]
    explained = solve_triangular(first.factor, shared, lower=True, check_finite=False)
    second = find_basis(correlation[half:, half:] - explained.T @ explained)

    factor = np.zeros((first.rank + second.rank,) * 2)
    factor[: first.rank, : first.rank] = first.factor
    factor[first.rank :, : first.rank] = explained.T[second.kept]
    factor[first.rank :, first.rank :] = second.factor
    return Basis(np.concatenate([first.kept, second.kept]), factor)
