"""Ridge fits by factorisation, for the searches that need many of them.

Here a penalty is in rows: ½·Σ penalty·w² is added to ½·RSS. A penalty is then the noise's
variance over the weight's prior variance, and holds for any number of rows.
"""

import numpy as np
from scipy.linalg import lapack, solve_triangular

from pricefit.core.arrays import Floats, Ints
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


def nested_errors(seen: Moments, held: Moments, penalties: Floats, stages: Ints) -> Floats:
    """The held rows' squared error with the terms of stage 0, of stages 0 and 1, and so on.

    With terms in order of stage, the factor of each fit is a corner of the next one's.
    """
    order = np.argsort(stages, kind="stable")
    factor = cholesky(seen.select(order).cross, penalties[order])
    whitened = solve_triangular(factor, seen.cross[order, -1], lower=True, check_finite=False)
    each_stage = whitened[:, None] * (stages[order, None] <= np.arange(stages.max() + 1))
    weights = np.empty_like(each_stage)
    weights[order] = solve_triangular(factor, each_stage, lower=True, trans=1, check_finite=False)
    thetas = np.vstack([seen.mean[-1] - seen.mean[:-1] @ weights, weights]).T
    return held.weight * mean_squared_error(held, thetas)
