"""Estimates and intervals of a line, with features that were left out taken from its covariance."""

from collections.abc import Iterator, Sequence
from threading import Lock
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from pricefit.core.arrays import Floats, Ints, Mask
from pricefit.core.inference import reduce_to
from pricefit.core.matrix import Matrix
from pricefit.core.moments import Moments
from pricefit.errors import InvalidInputError, Notice
from pricefit.features.rows import Rows
from pricefit.model.intervals import ONE_SIGMA, calibrated_half_width, student_quantile
from pricefit.model.linear import LinearModel

# The conditional models may take the room of this many covariance matrices, or a megabyte.
CACHE_ROOM = 4
# Each set of known features costs terms³ operations; a request may ask for this many.
PATTERN_WORK = 4e12


class WouldBlockError(Exception):
    """The answer needs work that is too slow for the event loop."""


class Estimates(NamedTuple):
    """By row, on the scale of the fit. The estimate is that of the `line` plus any `correction`.

    `half_widths` (2 × rows) are at the level asked for and at 68%; NaN with no interval.
    `added_variance` is that of the features left out. `noticed` has rows and their warnings.
    """

    line: Floats
    half_widths: Floats
    added_variance: Floats
    correction: Floats | None = None
    noticed: Sequence[tuple[int, Notice]] = ()


class ConditionalModel:
    """The line as it applies to rows that know the same features."""

    def __init__(self, line: LinearModel, moments: Moments, known: Mask) -> None:
        self._line = line
        self._student = line.least_squares and not line.error_quantiles
        theta, self.added_variance = np.array(line.theta), 0.0
        root: Floats = np.empty((len(theta), 0))
        terms = line.design.terms_made_from(known)
        guesses = bool(theta[1:][~terms].any())
        if self._student or guesses:
            reduced = reduce_to(
                terms,
                theta,
                moments,
                # An expected value has an intercept, even if the line has none.
                intercept=line.fit_intercept or guesses,
                ridge=line.ridge(terms, moments),
                with_root=self._student,
            )
            theta, self.added_variance, root = reduced.theta, reduced.added_variance, reduced.root
            # What a term says of the missing ones must not turn its weight against a constraint.
            wrong = theta[1:] * (theta[1:] * line.design.signs < 0)
            theta = np.append(theta[0] + wrong @ moments.mean, theta[1:] - wrong)
        self._freedom = line.rows - root.shape[1]
        # One product then gives the estimate, the leverage's parts, and a 1.
        columns = np.column_stack([theta, root, np.arange(len(root)) == 0])
        columns = columns if self._student else columns[:, :1].copy()
        self._offsets, self._weights = columns[0], columns[1:]
        self._last_widths: tuple[float, Floats] = 0.0, np.empty(0)
        self.footprint = self._weights.nbytes + 1024

    def estimate(self, matrix: Matrix, level: float) -> tuple[Floats, Floats]:
        """The estimates, and half-widths that broadcast to 2 × rows."""
        last_level, widths = self._last_widths
        if level != last_level:
            widths = np.array([[self._base_width(level)], [self._base_width(ONE_SIGMA)]])
            self._last_widths = level, widths
        products = matrix.times(self._weights)
        products += self._offsets
        if not self._student:
            return products[:, 0], widths
        # The other columns' squares sum to 1 + leverage: rows far from the data are less certain.
        whitened = products[:, 1:]
        return products[:, 0], widths * np.sqrt(np.vecdot(whitened, whitened))

    def _base_width(self, level: float) -> float:
        line = self._line
        if line.error_quantiles:
            return calibrated_half_width(line.error_quantiles, level, self.added_variance)
        if not self._student or self._freedom <= 0:
            return np.nan
        variance = (line.rss + line.rows * self.added_variance) / self._freedom
        return student_quantile(level, self._freedom) * variance**0.5


class ConditionalEstimator:
    def __init__(self, line: LinearModel, moments: Moments) -> None:
        self._line, self._moments = line, moments
        room = max(CACHE_ROOM * 8 * len(moments.mean) ** 2, 1 << 20)
        self._models = LRUCache[bytes, ConditionalModel](room, lambda each: each.footprint)
        self._lock, self._building = Lock(), Lock()
        self._most_patterns = int(np.clip(PATTERN_WORK / len(line.theta) ** 3, 64, 20_000))

    def estimate(self, rows: Rows, known: Mask, level: float, may_block: bool) -> Estimates:
        design, count = self._line.design, len(rows)
        found = np.empty((4, count))
        for pattern, at in _runs(known, design.run_rows, self._most_patterns):
            model = self._model(pattern, may_block)
            matrix = design.encode(rows.take(at) if count > 1 else rows)
            found[0, at], found[1:3, at] = model.estimate(matrix, level)
            found[3, at] = model.added_variance
        return Estimates(found[0], found[1:3], found[3])

    def _model(self, known: Mask, may_block: bool) -> ConditionalModel:
        key = known.tobytes()
        if model := self._cached(key):
            return model
        if not may_block:
            raise WouldBlockError
        # One at a time, or a burst of requests would each build a copy.
        with self._building:
            model = self._cached(key) or ConditionalModel(self._line, self._moments, known)
            with self._lock:
                self._models[key] = model
        return model

    def _cached(self, key: bytes) -> ConditionalModel | None:
        with self._lock:
            return self._models.get(key)


def _runs(known: Mask, run: int, most: int) -> Iterator[tuple[Mask, slice | Ints]]:
    """Each distinct set of known features, with runs of the rows that have it."""
    count = known.shape[1]
    if count == 1 or (known == known[:, :1]).all():
        for start in range(0, count, run):
            yield known[:, 0], slice(start, start + run)
        return
    packed = np.packbits(known, axis=0)
    order = np.lexsort(packed)
    ordered = packed[:, order]
    changes = np.flatnonzero((ordered[:, 1:] != ordered[:, :-1]).any(axis=0)) + 1
    if len(changes) >= most:
        raise InvalidInputError(
            "too_many_patterns",
            f"The rows leave out {len(changes) + 1:,} different sets of features, and this model "
            f"takes {most:,} at a time. Send fewer rows, or train with auto and keep_sales.",
        )
    for rows in np.split(order, changes):
        for start in range(0, len(rows), run):
            yield known[:, rows[0]], rows[start : start + run]
