"""Ridge fits by factorisation, for the searches that need many of them.

Here a penalty is in rows: ½·Σ penalty·w² is added to ½·RSS. It is then the noise's
variance over the weight's prior variance, and holds for any number of rows.
"""

import numpy as np
from scipy.linalg import blas, cho_solve, lapack, solve_triangular

from pricefit.core.arrays import Floats, Ints, submatrix
from pricefit.core.fitting import mean_squared_error
from pricefit.core.moments import Moments
from pricefit.core.rank import cholesky, solve_factored

WEAKEST, STRONGEST = 1e-3, 1e7


def solve_ridge(moments: Moments, penalties: Floats) -> tuple[Floats, Floats]:
    """Theta, and the Cholesky factor that gave it."""
    factor = cholesky(moments.cross[:-1, :-1].copy(), penalties)
    weights = solve_factored(factor, moments.cross[:-1, -1])
    return np.append(moments.mean[-1] - moments.mean[:-1] @ weights, weights), factor


def learn_penalties(
    moments: Moments, units: Floats, groups: Ints, families: Ints, penalties: Floats, rounds: int
) -> Floats:
    """A penalty for each group of terms, towards those that make the prices most probable.

    This is MacKay's update: a group's prior variance becomes its sum of squared weights over
    the number of weights that the data determine. A group with few of those leans on the
    other groups of its family, as if they gave it one more. A term's penalty is its
    group's times its own `units`.
    """
    for _ in range(rounds):
        per_term = penalties[groups] * units
        theta, factor = solve_ridge(moments, per_term)
        inverse, _ = lapack.dtrtri(factor, lower=True, overwrite_c=True)
        determined = np.bincount(groups, 1 - per_term * np.vecdot(inverse.T, inverse.T)).clip(0)
        rss = moments.weight * mean_squared_error(moments, theta[None])[0]
        noise = rss / max(moments.rows - determined.sum() - 1, 1) + 1e-300
        sizes = np.bincount(groups, units * theta[1:] ** 2) / noise
        family = (np.bincount(families, sizes) + 1e-9) / (np.bincount(families, determined) + 1e-6)
        penalties = np.clip((determined + 1) / (sizes + family[families]), WEAKEST, STRONGEST)
    return penalties


class RidgeFactor:
    """One factorisation of the terms, which serves any target.

    Terms are taken in order of their `stages`, so the factor for the first few stages is a corner
    of the whole. A weight with a sign in `signs` has that sign, or is zero.
    """

    def __init__(self, moments: Moments, penalties: Floats, stages: Ints, signs: Ints) -> None:
        self.weight, self.mean = moments.weight, moments.mean[:-1]
        self._target = float(moments.mean[-1]), moments.cross[:-1, -1].copy()
        self._order = order = np.argsort(stages, kind="stable")
        self._stages, self._signs = stages[order], signs[order]
        self._factor = cholesky(submatrix(moments.cross, order), penalties[order])
        self._bounded = np.flatnonzero(self._signs)
        if len(self._bounded):
            bounds = (np.arange(len(order))[:, None] == self._bounded) * self._signs[:, None]
            self._response = cho_solve((self._factor, True), bounds, check_finite=False)
            self._root = cholesky(bounds.T @ self._response)
        self.theta = self.solve(*self._target)

    def solve(self, mean: float, products: Floats) -> Floats:
        """Theta, given the target's mean and its centred products with the terms."""
        weights = solve_factored(self._factor, products[self._order])
        if len(self._bounded):
            from scipy.optimize import nnls  # slow to import, and rarely needed

            # The dual problem, in the few bounds' multipliers, is non-negative least squares.
            slack = solve_triangular(self._root, (weights * self._signs)[self._bounded], lower=True)
            weights += self._response @ nnls(self._root.T, -slack, maxiter=50 * len(slack))[0]
            weights[weights * self._signs < 0] = 0
        return self._with_intercept(mean, weights[None])[0]

    def nested(self, count: int) -> Floats:
        """A theta for the terms of stage 0, of stages 0 and 1, and so on; signs are ignored."""
        mean, products = self._target
        whitened = blas.dtrsv(self._factor, products[self._order], lower=True)
        each = whitened[:, None] * (self._stages[:, None] <= np.arange(count))
        weights = solve_triangular(self._factor, each, lower=True, trans=1, check_finite=False)
        return self._with_intercept(mean, weights.T)

    def _with_intercept(self, mean: float, ordered: Floats) -> Floats:
        weights = np.empty_like(ordered)
        weights[:, self._order] = ordered
        return np.column_stack([mean - weights @ self.mean, weights])
