"""Ridge fits by factorisation, for the searches that need many of them.

Here a penalty is in rows: ½·Σ penalty·w² is added to ½·RSS. It is then the noise's
variance over the weight's prior variance, and holds for any number of rows.
"""

from contextlib import suppress
from itertools import pairwise

import numpy as np
from scipy.linalg import cho_solve, get_blas_funcs, get_lapack_funcs, solve_triangular

from pricefit.core.arrays import Floats, Ints
from pricefit.core.fitting import mean_squared_error
from pricefit.core.moments import Moments
from pricefit.core.rank import cholesky, solve_factored

WEAKEST, STRONGEST = 1e-3, 1e7
# Past this many terms a factor is in single precision, which halves its time. It then needs this
# share of each term's variance as a further ridge, to stay clear of rounding.
MOST_DOUBLE_TERMS = 256
SINGLE_RIDGE = 1e-5


class RidgeFactor:
    """One factorisation of the terms, which serves any target. `without` are rows to leave out.

    Terms are taken in order of their `stages`, so the factor for the first few stages is a corner
    of the whole. A weight with a sign in `signs` has that sign, or is zero.
    """

    def __init__(
        self,
        moments: Moments,
        penalties: Floats,
        stages: Ints | None = None,
        signs: Ints | None = None,
        without: Moments | None = None,
    ) -> None:
        stages, signs = (np.zeros(len(penalties), int) if x is None else x for x in (stages, signs))
        self._order = order = np.argsort(stages, kind="stable")
        self._stages, self._signs = stages[order], signs[order]
        self._bounded = np.flatnonzero(self._signs)
        rest = _Rest(moments, without)
        self.weight, self.mean = rest.weight, rest.mean[:-1]
        self._target = float(rest.mean[-1]), rest.products()

        variances = moments.squares[:-1]
        self.is_rounded = False
        if len(order) > MOST_DOUBLE_TERMS and not signs.any() and variances.max() < 1e30:
            with suppress(np.linalg.LinAlgError):
                ridge = (penalties + SINGLE_RIDGE * variances)[order]
                self.factor, self.is_rounded = cholesky(rest.cross(order, np.float32), ridge), True
        if not self.is_rounded:
            self.factor = cholesky(rest.cross(order, np.float64), penalties[order])
        if len(self._bounded):
            bounds = (np.arange(len(order))[:, None] == self._bounded) * self._signs[:, None]
            self._response = cho_solve((self.factor, True), bounds, check_finite=False)
            self._root = cholesky(bounds.T @ self._response)
        self.theta = self.solve(*self._target)

    def solve(self, mean: float, products: Floats) -> Floats:
        """Theta, given the target's mean and its centred products with the terms."""
        weights = solve_factored(self.factor, products[self._order])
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
        size = np.abs(products).max() or 1.0
        right = (products[self._order] / size).astype(self.factor.dtype)
        whitened = solve_triangular(self.factor, right, lower=True, check_finite=False)
        each = whitened[:, None] * (self._stages[:, None] <= np.arange(count))
        weights = solve_triangular(self.factor, each, lower=True, trans=1, check_finite=False)
        return self._with_intercept(mean, weights.T * size)

    def _with_intercept(self, mean: float, ordered: Floats) -> Floats:
        weights = np.empty_like(ordered)
        weights[:, self._order] = ordered
        return np.column_stack([mean - weights @ self.mean, weights])


class _Rest:
    """The moments of `whole` less those of `part`, worked out only as they are needed.

    Subtracting loses digits to cancellation, but only ones that a ridge hides.
    """

    def __init__(self, whole: Moments, part: Moments | None) -> None:
        self._whole, self._part = whole.cross, None if part is None else part.cross
        share, gap = (part.weight / whole.weight, part.mean - whole.mean) if part else (0, 0)
        self.weight, self.mean = whole.weight * (1 - share), whole.mean - gap * share / (1 - share)
        self._lever = (whole.mean - self.mean) * np.sqrt(self.weight / (share or 1))

    def products(self) -> Floats:
        part = 0 if self._part is None else self._part[-1]
        return (self._whole[-1] - part - self._lever * self._lever[-1])[:-1]

    def cross(self, order: Ints, dtype: type[np.floating]) -> Floats:
        """Of the terms in that order. Only the upper triangle is sure to be filled."""
        cross = np.zeros((len(order), len(order)), dtype)
        # Copying runs of neighbouring terms is several times quicker than gathering each.
        breaks = (np.diff(order) != 1) | (np.arange(1, len(order)) % 512 == 0)
        ends = [0, *np.flatnonzero(breaks) + 1, len(order)]
        runs = [(slice(a, b), slice(order[a], order[b - 1] + 1)) for a, b in pairwise(ends)]
        for at, (rows, old_rows) in enumerate(runs):
            for columns, old_columns in runs[at:]:
                part = 0 if self._part is None else self._part[old_rows, old_columns]
                np.subtract(self._whole[old_rows, old_columns], part, out=cross[rows, columns])
        if self._part is not None:
            get_blas_funcs("syr", [cross])(
                -1, self._lever[order], lower=True, a=cross.T, overwrite_a=True
            )
        return cross


def learn_penalties(
    moments: Moments, units: Floats, groups: Ints, families: Ints, penalties: Floats, rounds: int
) -> tuple[Floats, Floats]:
    """A penalty for each group, towards those that make the prices most probable; and the theta
    from which the last round learned them.

    This is MacKay's update: a group's prior variance becomes its sum of squared weights over
    the number of weights that the data determine. A group with few of those leans on the
    other groups of its family, as if they gave it one more. A term's penalty is its
    group's times its own `units`.
    """
    for _ in range(rounds):
        per_term = penalties[groups] * units
        ridge = RidgeFactor(moments, per_term)
        theta, invert = ridge.theta, get_lapack_funcs("trtri", [ridge.factor])
        inverse, _ = invert(ridge.factor, lower=True, overwrite_c=True)
        determined = np.bincount(groups, 1 - per_term * np.vecdot(inverse.T, inverse.T)).clip(0)
        rss = moments.weight * mean_squared_error(moments, theta[None])[0]
        noise = rss / max(moments.rows - determined.sum() - 1, 1) + 1e-300
        sizes = np.bincount(groups, units * theta[1:] ** 2) / noise
        family = (np.bincount(families, sizes) + 1e-9) / (np.bincount(families, determined) + 1e-6)
        penalties = np.clip((determined + 1) / (sizes + family[families]), WEAKEST, STRONGEST)
    return penalties, theta
