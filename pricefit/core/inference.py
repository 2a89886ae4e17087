"""How sure a line is: the covariance of theta, and the line for fewer known terms."""

from dataclasses import dataclass

import numpy as np

from pricefit.core.arrays import Floats, Mask
from pricefit.core.moments import Moments
from pricefit.core.rank import find_basis


@dataclass(frozen=True, slots=True)
class Reduced:
    """A line that weighs only the known terms, and the variance that the others would add.

    `root` is R (1 + terms × parameters) with R·Rᵀ = (XᵀX)⁻¹ for the known terms, the column
    of ones first. A least-squares theta has covariance σ²·R·Rᵀ, and a row x has leverage
    ‖Rᵀ·(1, x)‖².
    """

    theta: Floats
    added_variance: float
    root: Floats


def reduce_to(
    known: Mask,
    theta: Floats,
    terms: Moments,
    *,
    intercept: bool,
    ridge: Floats | float = 0.0,
    with_root: bool = True,
) -> Reduced:
    """Replace each unknown term by its best linear guess from the known ones.

    For least squares this is the fit on the known terms alone. `ridge`, a share of each known
    term's variance, steadies the guess where there are too few rows to learn it outright.
    """
    seen = terms if intercept else terms.about_zero()
    given = seen.select(known)
    correlation = given.correlation()
    correlation[np.diag_indices_from(correlation)] *= 1 + ridge
    basis = find_basis(correlation)
    lengths = given.sd * np.sqrt(given.weight)
    used = np.flatnonzero(known)[basis.kept]

    missing = np.where(known, 0.0, theta[1:])
    shared = seen.cross @ missing
    explained = basis.solve(shared[used] / lengths[basis.kept])
    weights = theta[1:] - missing
    weights[used] += basis.solve(explained, transposed=True) / lengths[basis.kept]
    offset = theta[0] + seen.mean @ (theta[1:] - weights)
    added = max(float(missing @ shared - explained @ explained), 0.0) / seen.weight

    root = np.zeros((1 + len(known), intercept + basis.rank if with_root else 0))
    if with_root:
        root[1:, int(intercept) :][known] = basis.whitener(lengths)
        root[0] = -seen.mean @ root[1:]
        root[0, : int(intercept)] = 1 / np.sqrt(seen.weight)
    return Reduced(np.append(offset, weights), added, root)


def variance_inflation(terms: Moments) -> Floats:
    """How many times each term's weight varies more than if the others were unrelated to it."""
    whitener = find_basis(terms.correlation()).whitener(np.ones(len(terms.mean)))
    return np.vecdot(whitener, whitener)
