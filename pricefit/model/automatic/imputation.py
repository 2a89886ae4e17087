"""Features that were left out, taken from the sales that are nearest in the known ones.

The row is priced once with each donor's values. Donors still differ from it a little, so each price
is then moved by a regression of the missing features' effects on the known features.
"""

from functools import lru_cache

import numpy as np

from pricefit.core.arrays import Floats, Mask
from pricefit.core.neighbours import WeightedIndex
from pricefit.features.rows import NO_LEVEL, Rows
from pricefit.features.scores import Scaler
from pricefit.model.automatic.similarity import CODE_DIMENSIONS, centre_and_spread, code_vectors
from pricefit.model.linear import LinearModel

DONORS = 20
MOST_PREDICTORS = 48
REGRESSION_ROWS = 10_000
# In rows, for the regression and for a level's mean estimate.
RIDGE, LEVEL_PRIOR = 5.0, 1.0
# Every known feature counts a little in the search, since it may matter though not linearly.
FLOOR = 0.15
SAME_LEVEL = 1.0
WEIGHT_STEPS = 32


class Imputer:
    def __init__(self, line: LinearModel, sales: Rows, estimates: Floats, errors: Floats) -> None:
        self._design = design = line.design
        self._theta, self._sales, self._errors = np.array(line.theta), sales, errors
        strongest = np.argsort(-np.array(line.spreads), kind="stable")[:MOST_PREDICTORS]
        scored = [at for at in strongest if design.features[at].name in design.scaler.position]
        categories = strongest[strongest >= len(design.numeric)]
        names = {design.features[at].name for at in scored}
        self._scaler = Scaler([x for x in design.scores if x.feature in names], design.position)
        numeric = [design.position[name] for name in self._scaler.position]
        # A name counts once whole, and once by each of its first two words.
        lines = [
            (at, design.level_codes[at - len(design.numeric)] + words)
            for at in categories
            for words in range(3 if design.categories[at - len(design.numeric)].phrases else 1)
        ]
        self._predictors = np.array([*numeric, *(at for at, _ in lines)], np.intp)
        self._level_lines = np.array([line for _, line in lines], np.intp)

        # A level stands for the mean estimate of its sales. Negative codes index from the end.
        centred = (estimates - estimates.mean()) / (estimates.std() or 1)
        self._level_means = []
        for at, code in lines:
            category = design.categories[at - len(design.numeric)]
            size = max(len(category.level_names), len(category.phrases)) + 2
            codes = sales.codes[code] % size
            sums, rows = (np.bincount(codes, each, size) for each in (centred, None))
            means, ordered = sums / (rows + LEVEL_PRIOR), slice(category.ordered)
            means[ordered] = np.maximum.accumulate(means[ordered])
            self._level_means.append(means)
        values = self._predictor_values(sales)
        self._mean, self._sd = centre_and_spread(values)
        self._values = (values - self._mean) / self._sd
        self._index = WeightedIndex(self._embed(sales, self._values), WEIGHT_STEPS)

        sample = np.arange(0, len(sales), -(-len(sales) // REGRESSION_ROWS))
        values = self._values[sample] - self._values[sample].mean(axis=0)
        effects = design.times(
            sales.take(sample), design.shares.multiply(self._theta[1:, None]).tocsr()
        )
        self._gram, self._products = (
            values.T @ values + RIDGE * np.eye(values.shape[1]),
            values.T @ effects,
        )
        self._signs = design.directions[self._predictors]
        self._slopes = lru_cache(4096)(self._regress)

    def estimate(self, rows: Rows, known: Mask, weights: Floats) -> Floats:
        """By row: the variance that the missing features add, and that with the donors' errors
        too; the estimate; and the terms times the other `weights`, of which theta's are first."""
        design, values = self._design, self._standardised(rows)
        used = known[self._predictors]
        # Of a name that is only a make, say, the rest is not known.
        used[len(used) - len(self._level_lines) :] &= rows.codes[self._level_lines] != NO_LEVEL
        slopes = np.array(
            [self._slopes(pattern.tobytes()) for pattern in np.vstack([known, used]).T]
        )
        # A constrained feature must not choose the donors, or raising it could lower the price.
        sizes = np.abs(slopes) + 1e-30
        sizes /= sizes.max(axis=1, keepdims=True, initial=1e-30)
        sizes = ((sizes + FLOOR) / (1 + FLOOR)) ** 2
        sizes *= used.T & (self._signs == 0)
        levels = sizes[:, sizes.shape[1] - len(self._level_lines) :].repeat(CODE_DIMENSIONS, axis=1)
        donors = self._index.nearest(self._embed(rows, values), np.hstack([sizes, levels]), DONORS)

        completed, count = self._sales.take(donors.ravel()), donors.shape[1]
        lines = known[len(design.numeric) :].repeat([x.width for x in design.categories], axis=0)
        numeric = known[: len(design.numeric)]
        completed = Rows(
            np.where(numeric.repeat(count, 1), rows.numeric.repeat(count, 1), completed.numeric),
            np.where(lines.repeat(count, 1), rows.codes.repeat(count, 1), completed.codes),
        )
        products = design.times(completed, weights).T.reshape(-1, *donors.shape)
        prices = products[0]
        prices += self._theta[0] + np.matvec(values[:, None] - self._values[donors], slopes)
        spreads = _variance(prices), _variance(prices + self._errors[donors])
        return np.vstack([*spreads, products.mean(axis=2)])

    def _regress(self, pattern: bytes) -> Floats:
        known, used = np.split(np.frombuffer(pattern, bool), [len(self._design.features)])
        slopes = np.zeros(len(used))
        missing = self._products[used] @ ~known
        slopes[used] = np.linalg.solve(self._gram[np.ix_(used, used)], missing)
        return np.where(slopes * self._signs < 0, 0, slopes)

    def _standardised(self, rows: Rows) -> Floats:
        return (self._predictor_values(rows) - self._mean) / self._sd

    def _predictor_values(self, rows: Rows) -> Floats:
        scores = self._scaler.transform(self._design.fill(rows))
        codes = zip(self._level_means, rows.codes[self._level_lines], strict=True)
        return np.vstack([scores, *(means[each] for means, each in codes)]).T

    def _embed(self, rows: Rows, values: Floats) -> Floats:
        levels = code_vectors(rows.codes[self._level_lines].T).reshape(len(rows), -1)
        return np.hstack([values, SAME_LEVEL * levels])


def _variance(prices: Floats) -> Floats:
    """Of a new price about each row's mean. From the mean gap, which one odd donor moves less."""
    count, gaps = prices.shape[1], np.abs(prices - prices.mean(axis=1, keepdims=True))
    # The last factor is the variance of Student's t, as so few donors leave their scatter in doubt.
    factor = np.pi / 2 * (count + 1) / max(count - 1, 1) * DONORS / (DONORS - 2)
    return factor * gaps.mean(axis=1) ** 2
