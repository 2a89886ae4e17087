"""Estimates and intervals of an automatic model."""

from functools import cached_property, lru_cache
from threading import Lock

import numpy as np

from pricefit.core.arrays import Floats, Mask
from pricefit.errors import Notice
from pricefit.features.rows import UNSEEN, Rows
from pricefit.model.automatic.comparables import Comparables
from pricefit.model.automatic.imputation import Imputer
from pricefit.model.automatic.uncertainty import ErrorModel, Uncertainty, agreement, covariates
from pricefit.model.covariance.conditional import ConditionalEstimator, Estimates, WouldBlockError
from pricefit.model.intervals import ONE_SIGMA, calibrated_half_width, normal_quantile
from pricefit.model.linear import LinearModel
from pricefit.parallel import in_runs

SOLD_BEFORE = Notice(
    "sold_before",
    "This very item is among the sales, so its interval is as narrow as their repeats agree. If "
    "those repeats are only copies, train with drop_duplicates=true.",
)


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
        self._at_level, self._lock = lru_cache(64)(self._sigmas), Lock()

    def estimate(self, rows: Rows, known: Mask, level: float, may_block: bool) -> Estimates:
        design = self._line.design
        # An unseen level has the average effect, as it had in validation.
        settled, incomplete = known, np.zeros(len(rows), bool)
        if np.count_nonzero(known) < known.size:
            settled = known.copy()
            settled[len(design.numeric) :] |= rows.codes[design.level_codes] == UNSEEN
            incomplete = ~settled.all(axis=0)
            if (
                not (may_block or self._conditioner or "_imputer" in vars(self))
                and incomplete.any()
            ):
                raise WouldBlockError
        usual, of_twins, quantiles = self._at_level(level)

        def run(at: slice) -> Floats:
            products = design.times(some := rows.take(at), self._weights).T
            products[0] += self._line.theta[0]
            spreads = np.zeros((2, len(some)))
            if np.count_nonzero(gaps := incomplete[at]):
                found = self._complete(some.take(gaps), settled[:, at][:, gaps], may_block)
                spreads[:, gaps], products[: len(found) - 2, gaps] = found[:2], found[2:]
            return np.concatenate([spreads, self._corrected(some, products)])

        runs = np.concatenate(in_runs(run, len(rows)), axis=1)
        imputed, observed, estimates, corrections, twinned, scales = runs
        factor, variance, noticed = self._uncertainty.novelty(rows, known)
        if self._errors.twin_quantiles:
            noticed += [(row, SOLD_BEFORE) for row in twinned.nonzero()[0].tolist()]
            usual = np.where(twinned, of_twins, usual)
        variances = np.square(usual * scales) + imputed
        if np.count_nonzero(observed):
            # The more of the donors' scatter is due to what is missing, the more it is believed.
            share = np.sqrt(np.minimum(imputed / np.where(observed > 0, observed, np.inf), 1))
            variances = variances ** (1 - share) * observed**share
        halves = np.sqrt(factor**2 * variances + variance) * quantiles
        return Estimates(
            estimates, halves, imputed, corrections if self._correcting else None, noticed
        )

    def _corrected(self, rows: Rows, products: Floats) -> Floats:
        """The line's estimates, their corrections, whether each has a twin, and errors' scales."""
        found = np.zeros((4, len(rows)))
        found[0], agreed = products[0], products[:0]
        if self._correcting:
            _, near, found[2] = self._correcting.near(rows, products[3:].T, products[0])
            found[1], agreed = near.mean * np.float64(self._correcting.space.unit), agreement(near)
        figures = covariates(self._line, found[0] + found[1], products[2], agreed)
        found[3] = self._uncertainty.scale(products[1], figures)
        return found

    def _sigmas(self, level: float) -> Floats:
        """At the level and at 68%: the standard deviation over its scale of an ordinary error and
        of a twin's, and how many of those the half-width is."""
        levels, usual = (level, ONE_SIGMA), self._line.error_quantiles
        normal = np.array([normal_quantile(each) for each in levels])
        sigmas = (
            [calibrated_half_width(sizes, each) for each in levels] / normal
            for sizes in (usual, self._errors.twin_quantiles or usual)
        )
        return np.array([*sigmas, normal])[..., None]

    def _complete(self, rows: Rows, known: Mask, may_block: bool) -> Floats:
        """As `Imputer.estimate`. With no donors there is no scatter, and the terms of the
        missing features are at their means."""
        if not self._conditioner:
            with self._lock:
                imputer = self._imputer
            return imputer.estimate(rows, known, self._weights[:, :3].copy())
        found = self._conditioner.estimate(rows, known, ONE_SIGMA, may_block)
        design, means = self._line.design, np.array(self._line.term_means)
        others = []
        for weights in self._weights.T[1:3]:
            by_feature = design.shares.multiply(weights[:, None]).tocsr()
            effects = np.where(known.T, design.times(rows, by_feature), means @ by_feature)
            others.append(effects.sum(axis=1))
        return np.array([found.added_variance, np.zeros(len(rows)), found.line, *others])

    @cached_property
    def _imputer(self) -> Imputer:
        sales = self._comparables
        assert sales
        return Imputer(self._line, sales.rows, sales.points.estimates, sales.errors)
