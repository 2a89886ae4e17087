"""How sure a line is: the covariance of theta, and the line for fewer known terms."""

from dataclasses import dataclass

import numpy as np

from app.core.arrays import Floats, Mask
from app.core.moments import Moments
from app.core.rank import find_basis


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
    known: Mask, theta: Floats, terms: Moments, *, intercept: bool, ridge: float = 0.0
) -> Reduced:
    """Replace each unknown term by its best linear guess from the known ones.

    For least squares this is the fit on the known terms alone. `ridge` steadies the guess
    where there are too few rows to learn it outright.
    """
    seen = terms if intercept else terms.about_zero()
    given = seen.select(known)
    correlation = given.correlation()
    correlation[np.diag_indices_from(correlation)] *= 1 + ridge
    basis = find_basis(correlation)
    whitener = np.zeros((len(known), basis.rank))
    whitener[known] = basis.whitener(given.sd * np.sqrt(given.count))

    missing = np.where(known, 0.0, theta[1:])
    shared = seen.cross @ missing
    explained = shared @ whitener
    weights = theta[1:] - missing + whitener @ explained
    offset = theta[0] + seen.mean @ (theta[1:] - weights)
    added = max(float(missing @ shared - explained @ explained), 0.0) / seen.count

    root = np.vstack([-seen.mean @ whitener, whitener])
    if intercept:
        of_mean = np.zeros((len(root), 1))
        of_mean[0] = 1 / np.sqrt(seen.count)
        root = np.hstack([of_mean, root])
    return Reduced(np.append(offset, weights), added, root)


def variance_inflation(terms: Moments) -> Floats:
    """How many times each term's weight varies more than if the others were unrelated to it."""
    whitener = find_basis(terms.correlation()).whitener(np.ones(len(terms.mean)))
    return np.vecdot(whitener, whitener)
