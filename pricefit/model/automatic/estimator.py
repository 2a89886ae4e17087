"""Estimates and intervals of an automatic model."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from pricefit.core.arrays import Floats, Mask
from pricefit.features.rows import UNSEEN, Rows
from pricefit.model.automatic.comparables import Comparables
from pricefit.model.automatic.imputation import DONORS, Imputer
from pricefit.model.automatic.uncertainty import ErrorModel, Uncertainty, agreement, covariates
from pricefit.model.conditional import ConditionalEstimator, Estimates, WouldBlockError
from pricefit.model.intervals import ONE_SIGMA, calibrated_half_width, student_quantile
from pricefit.model.linear import LinearModel
from pricefit.parallel import in_parallel

RUN_ROWS = 512


class AutomaticEstimator:
    """Features that were left out come from the kept sales, unless there is a `conditioner`."""

    def __init__(
        self,
        line: LinearModel,
        errors: ErrorModel,
        comparables: Comparables | None,
        conditioner: ConditionalEstimator | None,
    ) -> None:
        self._line, self._errors = line, errors
        self._comparables, self._conditioner = comparables, conditioner
        self._correcting = comparables if comparables and comparables.similarity.corrects else None
        self._uncertainty = Uncertainty(line.design, errors, np.array(line.spreads))
        columns = [line.theta[1:], errors.weights, errors.evidence]
        effects = [self._correcting.effect_weights] if self._correcting else []
        self._weights = np.column_stack([*columns, *effects])

    def estimate(self, rows: Rows, known: Mask, level: float, may_block: bool) -> Estimates:
        design = self._line.design
        # An unseen level has the average effect, as it had in validation.
        settled = known.copy()
        settled[len(design.numeric) :] |= rows.codes[design.level_codes] == UNSEEN
        completed = np.zeros((2, len(rows)))
        if (incomplete := ~settled.all(axis=0)).any():
            completed[:, incomplete] = self._complete(
                rows.take(incomplete), settled[:, incomplete], may_block
            )

        def run(at: slice) -> Floats:
            return self._corrected(rows.take(at), completed[0, at], incomplete[at], level)

        estimates, corrections, *widths = _in_runs(run, len(rows))
        factor, variance, noticed = self._uncertainty.novelty(rows, known)
        # The variance is that of a few donors, and so is itself uncertain.
        quantiles = [[student_quantile(each, DONORS - 1)] for each in (level, ONE_SIGMA)]
        added = np.sqrt(variance + completed[1]) * quantiles
        halves = np.hypot(factor * widths, added)
        return Estimates(
            estimates, halves, completed[1], corrections if self._correcting else None, noticed
        )

    def _corrected(self, rows: Rows, completed: Floats, incomplete: Mask, level: float) -> Floats:
        """The line's estimates, their corrections, and two half-widths (4 × rows)."""
        line, errors = self._line, self._errors
        products = line.design.times(rows, self._weights)
        estimates = np.where(incomplete, completed, line.theta[0] + products[:, 0])
        widths = _widths(line.error_quantiles, level)
        corrections: Floats = np.zeros(len(rows))
        agreed = products[:, :0]
        if self._correcting:
            _, found, twinned = self._correcting.near(rows, products[:, 3:], estimates)
            corrections = found.mean * np.float64(self._correcting.space.unit)
            agreed = agreement(found)
            if errors.twin_quantiles:
                widths = np.where(twinned, _widths(errors.twin_quantiles, level), widths)
        figures = covariates(line, estimates + corrections, products[:, 2], agreed)
        return np.vstack(
            [estimates, corrections, widths * self._uncertainty.scale(products[:, 1], figures)]
        )

    def _complete(self, rows: Rows, known: Mask, may_block: bool) -> Floats:
        """The estimates, and the variance that the missing features add."""
        if self._conditioner:
            found = self._conditioner.estimate(rows, known, ONE_SIGMA, may_block)
            return np.array([found.line, found.added_variance])
        if not may_block and "_imputer" not in vars(self):
            raise WouldBlockError
        imputer = self._imputer
        return _in_runs(
            lambda at: np.array(imputer.estimate(rows.take(at), known[:, at])), len(rows)
        )

    @cached_property
    def _imputer(self) -> Imputer:
        assert self._comparables
        return Imputer(self._line, self._comparables.rows, self._comparables.points.estimates)


def _widths(quantiles: tuple[float, ...], level: float) -> Floats:
    return np.array([[calibrated_half_width(quantiles, each)] for each in (level, ONE_SIGMA)])


def _in_runs(work: Callable[[slice], Floats], rows: int) -> Floats:
    """Side by side, on every core."""
    runs = [slice(start, start + RUN_ROWS) for start in range(0, rows, RUN_ROWS)]
    quietly = np.errstate(all="ignore")(work)
    return np.hstack(list(in_parallel(quietly, runs))) if runs[1:] else work(runs[0])
