"""How wide an interval is, on the scale of the fit."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.special import ndtri, stdtrit

from pricefit.core.arrays import Floats

STORED_QUANTILES = 999
ONE_SIGMA = 0.68


@lru_cache(maxsize=1024)
def student_quantile(level: float, freedom: float) -> float:
    """How many standard errors either side hold `level` of Student's t."""
    return float(-stdtrit(freedom, (1 - level) / 2))


def error_quantiles(sizes: Floats) -> tuple[float, ...]:
    """Thin the sizes of out-of-fold errors to order statistics at even probabilities.

    A new error is below the k-th smallest of n with probability k/(n+1).
    """
    sizes = np.sort(sizes)
    stored = min(len(sizes), STORED_QUANTILES)
    ranks = -(-np.arange(1, stored + 1) * (len(sizes) + 1) // (stored + 1))
    return tuple(sizes[ranks - 1].tolist())


def normal_quantile(level: float) -> float:
    return float(-ndtri((1 - level) / 2))


def calibrated_half_width(
    quantiles: Sequence[float], level: float, added_variance: float = 0
) -> float:
    """The error that `level` of held-out rows stayed within, widened for features left out."""
    count = len(quantiles)
    rank = int(np.ceil(level * (count + 1) - 1e-9))
    if rank <= count:
        observed = quantiles[max(rank, 1) - 1]
    else:
        # Further out than any error seen: extend the largest as Student's t would.
        stretch = student_quantile(level, count) / student_quantile(count / (count + 1), count)
        observed = quantiles[-1] * stretch
    return float(np.hypot(observed, normal_quantile(level) * added_variance**0.5))
