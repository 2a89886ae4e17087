"""The line as it applies when only some of the features are known."""

from functools import cached_property

import numpy as np
from scipy import sparse

from pricefit.core.arrays import Floats, Mask
from pricefit.core.inference import reduce_to
from pricefit.core.matrix import Matrix
from pricefit.core.moments import Moments
from pricefit.errors import Notice, listing
from pricefit.model.intervals import calibrated_half_width, student_quantile
from pricefit.model.linear import LinearModel


class ConditionalModel:
    """Estimates and intervals, on the scale of the fit, for rows that know the same features."""

    def __init__(self, line: LinearModel, moments: Moments, known: Mask) -> None:
        self._line, self._moments = line, moments
        self._known = known
        self._student = line.least_squares and not line.error_quantiles
        self.theta, self.added_variance = np.array(line.theta), 0.0
        root: Floats = np.empty((len(self.theta), 0))
        terms = line.design.terms_made_from(known)
        guesses = bool(self.theta[1:][~terms].any())
        if self._student or guesses:
            reduced = reduce_to(
                terms,
                self.theta,
                moments,
                # An expected value has an intercept, even if the line has none.
                intercept=line.fit_intercept or guesses,
                ridge=self._ridge(terms),
                with_root=self._student,
            )
            self.theta, self.added_variance = reduced.theta, reduced.added_variance
            root = reduced.root
        self._freedom = line.rows - root.shape[1]
        # One product then gives the estimate, the leverage's parts, and a 1.
        columns = np.column_stack([self.theta, root, np.arange(len(root)) == 0])
        columns = columns if self._student else columns[:, :1].copy()
        self._offsets, self._weights = columns[0], columns[1:]
        self._last_width: tuple[float, Floats] = 0.0, np.empty(0)
        self.mean_over_median = line.smearing * np.exp(self.added_variance / 2)
        self.notices = tuple(self._notices())

    @property
    def footprint(self) -> int:
        return self._weights.nbytes + 4 * self.theta.nbytes + 1024

    def bounds(self, matrix: Matrix, level: float) -> Floats:
        """Estimates, lower ends and upper ends (3 × rows); ends are NaN with no interval."""
        last_level, signed_width = self._last_width
        if level != last_level:
            width = self._base_width(level)
            signed_width = np.array([[0.0], [-width], [width]])
            self._last_width = level, signed_width
        products = matrix.times(self._weights)
        products += self._offsets
        if not self._student:
            return products[:, 0] + signed_width
        # The other columns' squares sum to 1 + leverage: rows far from the data are less certain.
        whitened = products[:, 1:]
        stretch = np.sqrt(np.vecdot(whitened, whitened))
        return products[:, 0] + signed_width * stretch

    def contributions(self, matrix: Matrix) -> Floats:
        """What each feature adds to the `baseline` (rows × features)."""
        count = matrix.dense.shape[1]
        weighted = self._weighted_shares
        total = matrix.dense.T @ weighted[: len(matrix.dense)]
        if matrix.index.size:
            total = total + (matrix.slots @ weighted).toarray()
        return np.reshape(total, (count, -1)) - self._moments.mean @ weighted

    @cached_property
    def baseline(self) -> float:
        """The estimate for the average training row."""
        return float(self.theta[0] + self._moments.mean @ self.theta[1:])

    @cached_property
    def _weighted_shares(self) -> sparse.csr_array:
        return self._line.design.shares.multiply(self.theta[1:, None]).tocsr()

    def _ridge(self, known: Mask) -> Floats | float:
        """How far to distrust the covariance of the known terms when guessing the others."""
        line = self._line
        if line.penalties:
            return np.array(line.penalties)[known] / self._moments.cross.diagonal()[known].clip(
                1e-9
            )
        # Past half as many terms as rows, a penalised model's covariance is mostly noise.
        return 0.0 if line.least_squares else max(known.sum() / line.rows - 0.5, 0.0)

    def _base_width(self, level: float) -> float:
        line = self._line
        if line.error_quantiles:
            return calibrated_half_width(line.error_quantiles, level, self.added_variance)
        if not self._has_interval:
            return np.nan
        variance = (line.rss + line.rows * self.added_variance) / self._freedom
        return student_quantile(level, self._freedom) * variance**0.5

    @property
    def _has_interval(self) -> bool:
        return bool(self._line.error_quantiles) or (self._student and self._freedom > 0)

    def _notices(self) -> list[Notice]:
        features = self._line.design.features
        missing = [features[at].name for at in np.flatnonzero(self._line.needed & ~self._known)]
        notices = []
        if missing:
            message = (
                f"Left out: {listing(missing, 100)}. The price uses what the other features "
                "suggest instead, and its interval allows for that."
            )
            notices.append(Notice("features_left_out", message))
        if not self._has_interval:
            message = "There is no interval: training had too few rows to measure its errors."
            notices.append(Notice("no_interval", message))
        return notices
