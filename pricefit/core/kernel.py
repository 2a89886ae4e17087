"""Kernel regression of a model's errors on its neighbours' errors, and the learning of its metric.

Neighbour i has the weight wᵢ = exp(−Σ aⱼ·gapᵢⱼ) and the value vᵢ = errorᵢ + β·(fᵢ − f), where f is
the model's estimate. The correction is a robust form of Σ wᵢ·vᵢ / (Σ wᵢ + λ). Errors and estimates
are in units of the typical error.
"""

from typing import NamedTuple

import numpy as np

from pricefit.core.arrays import Floats, Mask

# No neighbour's error counts as larger than this, so a mistyped price cannot set a quote.
LARGEST_ERROR = 8.0
LEARNED_ERROR = 4.0
REWEIGHTINGS = 4
MINIBATCH = 500
LEARNING_RATE = 0.1
# In rows: the pull of each log a towards its start, which matters for small tables only.
PRIOR = 1.0
# Past this, single precision could not tell near neighbours apart.
LOG_RANGE = 6.0
SLOPE_UNIT = 0.1
SAME = 1e-3


class Pairs(NamedTuple):
    """For n rows of k neighbours: `gaps` (n × k × d), their `errors`, and fᵢ − f as `rises`.

    `weights` are the neighbours' own. `twins` agree with the row in every dimension.
    """

    gaps: Floats
    errors: Floats
    rises: Floats
    weights: Floats
    twins: Mask

    def take(self, rows: slice | Mask) -> Pairs:
        return Pairs._make(each[rows] for each in self)

    @property
    def recurs(self) -> Mask:
        """By row. A twin may still differ in a constrained feature, as its estimate then shows."""
        return np.any(self.twins & (np.abs(self.rises) < SAME), axis=1)


class Metric(NamedTuple):
    """a, λ and β; and how many times as much a twin weighs."""

    scales: Floats
    shrinkage: float
    slope: float
    twin_weight: float = 1.0


class Correction(NamedTuple):
    """By row, the values' `mean` and `scatter` about it; and by neighbour, their `weights`."""

    mean: Floats
    scatter: Floats
    weights: Floats


def correct(pairs: Pairs, metric: Metric) -> Correction:
    """The pseudo-Huber mean: like a median where the neighbours agree, and a mean where not."""
    weights = _weights(pairs.gaps, metric.scales) * pairs.weights
    np.multiply(weights, metric.twin_weight, out=weights, where=pairs.twins)
    values = np.minimum(np.maximum(pairs.errors, -LARGEST_ERROR), LARGEST_ERROR)
    values += metric.slope * pairs.rises
    # Sums are products with ones, which are quicker along short rows.
    ones = np.ones(weights.shape[1], np.float32)
    total = weights @ ones + metric.shrinkage
    mean = np.vecdot(weights, values) / total
    # As if the heaviest neighbour had a double with a typical error, since one has no scatter.
    prior = weights.max(axis=1)
    sizes = np.vecdot(weights, np.abs(values - mean[:, None]))
    scatter = (sizes + 0.8 * (prior + metric.shrinkage)) / (total + prior)
    floor, pull = np.square(scatter)[:, None], weights * scatter[:, None]
    for _ in range(REWEIGHTINGS):
        robust = pull / np.sqrt(np.square(values - mean[:, None]) + floor)
        mean = np.vecdot(robust, values) / (robust @ ones + 0.7 * metric.shrinkage)
    return Correction(mean, scatter, weights)


class MetricLearner:
    """Adam on log a, log λ and β, for the pseudo-Huber loss of the weighted mean."""

    def __init__(self, scales: Floats, rows: int, *, with_slope: bool) -> None:
        self._start = np.append(np.log(scales), [0.0, 0.0])
        self._point, self._rows, self._with_slope = self._start.copy(), rows, with_slope
        self._mean, self._square = np.zeros((2, len(self._start)))
        self._steps = 0

    @property
    def metric(self) -> Metric:
        *scales, shrinkage = np.exp(self._point[:-1]).tolist()
        return Metric(np.array(scales, np.float32), shrinkage, SLOPE_UNIT * float(self._point[-1]))

    def descend(self, pairs: Pairs, errors: Floats, steps: int, *, settle: bool = False) -> None:
        """`errors` are the rows' own. To `settle`, the rate falls to zero."""
        batches = max(len(errors) // MINIBATCH, 1)
        for step in range(steps):
            rows = slice(step % batches, None, batches)
            gradient = self._gradient(pairs.take(rows), errors[rows])
            gradient[:-2] += PRIOR / self._rows * (self._point - self._start)[:-2]
            self._steps += 1
            self._mean += 0.1 * (gradient - self._mean)
            self._square += 0.01 * (gradient**2 - self._square)
            size = np.sqrt(self._square / (1 - 0.99**self._steps)) + 1e-6
            rate = LEARNING_RATE * (1 - settle * step / steps) / (1 - 0.9**self._steps)
            self._point -= rate * self._mean / size
            self._point.clip(self._start - 20, self._start + LOG_RANGE, out=self._point)

    def _gradient(self, pairs: Pairs, errors: Floats) -> Floats:
        scales, shrinkage, slope, _ = self.metric
        weights = _weights(pairs.gaps, scales) * pairs.weights
        values = pairs.errors.clip(-LEARNED_ERROR, LEARNED_ERROR) + slope * pairs.rises
        total = weights.sum(axis=1) + shrinkage
        mean = np.vecdot(weights, values) / total
        miss = 2 * (mean - errors)
        pull = (miss / np.hypot(1, miss) / total / len(miss)).astype(np.float32)
        by_weight = pull[:, None] * weights * (values - mean[:, None])
        by_scale = -np.matmul(by_weight[:, None], pairs.gaps).sum(axis=0)[0] * scales
        by_slope = SLOPE_UNIT * pull @ np.vecdot(weights, pairs.rises) * self._with_slope
        return np.append(by_scale, [-(pull @ mean) * shrinkage, by_slope])


def _weights(gaps: Floats, scales: Floats) -> Floats:
    # The floor keeps clear of subnormal numbers, which are a hundred times slower.
    return np.exp(-np.minimum(gaps @ scales, 50))
