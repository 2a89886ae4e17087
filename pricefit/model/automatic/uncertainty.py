"""How large a quote's error is likely to be, from its own features and comparables."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from pricefit.core.arrays import Floats, Mask, as_column
from pricefit.core.kernel import Correction
from pricefit.errors import Notice
from pricefit.features.columns import spell
from pricefit.features.design import Design
from pricefit.features.rows import UNSEEN, Rows
from pricefit.frozen import Frozen

if TYPE_CHECKING:
    from pricefit.model.linear import LinearModel

Noticed = list[tuple[int, Notice]]


class Covariate(Frozen):
    """A weight on a figure, which is held to the range that training saw."""

    weight: float
    low: float
    high: float


class Correlated(Frozen):
    """Two scores that go together: |first − correlation·second| is within `limit` in the sales."""

    first: str
    second: str
    correlation: float
    limit: PositiveFloat


class ErrorModel(Frozen):
    """The log of the error's scale is linear in `covariates`: the terms times `weights`, and more.

    The line's `error_quantiles` are of the held-out errors over that scale.
    """

    intercept: float
    weights: tuple[float, ...]
    covariates: tuple[Covariate, ...]
    evidence: tuple[float, ...] = Field(description="By term: how much its sales have settled.")
    twin_quantiles: tuple[NonNegativeFloat, ...] = Field(
        description="In place of `error_quantiles`, for an item that was itself sold."
    )
    level_variances: tuple[NonNegativeFloat, ...] = Field(description="Of each category's effect.")
    correlated: tuple[Correlated, ...]


def agreement(found: Correction) -> Floats:
    """How near, how many and how alike each row's comparables are, and how far they move it."""
    total = found.weights.sum(axis=1) + 1e-6
    effective = total**2 / (np.vecdot(found.weights, found.weights) + 1e-12)
    return np.log([total, effective, found.scatter, np.abs(found.mean) + 0.5])


def covariates(line: LinearModel, estimates: Floats, evidence: Floats, agreed: Floats) -> Floats:
    """The figures besides the terms that say how sure a quote is (figures × rows)."""
    score = (estimates - line.typical) / (line.target_sd or 1)
    return np.array([score, np.maximum(score - 1, 0), np.minimum(score + 1, 0), evidence, *agreed])


class Uncertainty:
    """`spreads` are the standard deviations of the features' effects."""

    def __init__(self, design: Design, errors: ErrorModel, spreads: Floats) -> None:
        self._design, self._errors, self._spreads = design, errors, spreads
        self._weights, self._low, self._high = (
            np.array([getattr(each, name) for each in errors.covariates])
            for name in ("weight", "low", "high")
        )
        self._level_variances = np.array(errors.level_variances)
        pairs, scores = errors.correlated, design.scaler.position
        self._first = np.array([scores[pair.first] for pair in pairs], np.intp)
        self._second = np.array([scores[pair.second] for pair in pairs], np.intp)
        self._scored = np.array([design.position[name] for name in scores], np.intp)
        self._correlations = as_column([pair.correlation for pair in pairs])
        self._limits = as_column([pair.limit for pair in pairs])

    def scale(self, from_terms: Floats, figures: Floats) -> Floats:
        held = np.concatenate([from_terms[None], figures]).T
        held = np.minimum(np.maximum(held, self._low), self._high)
        return np.exp(self._errors.intercept + held @ self._weights)

    def novelty(self, rows: Rows, known: Mask) -> tuple[Floats, Floats, Noticed]:
        """For what the sales do not show: a factor on the scale, a variance to add, and why."""
        variance = self._level_variances @ (rows.codes[self._design.level_codes] == UNSEEN)
        factor, noticed = np.ones(len(rows)), []
        for row, added, notice in self._capped(rows):
            variance[row] += added
            noticed.append((row, notice))
        for row, excess, notice in self._unusual_pairs(rows, known):
            factor[row] = excess**2
            noticed.append((row, notice))
        return factor, variance, noticed

    def _capped(self, rows: Rows) -> Iterator[tuple[int, float, Notice]]:
        """The effect may go on as it has across the range, though ever more slowly."""
        design, values = self._design, rows.numeric
        low, high = design.bounds
        if not np.count_nonzero(outside := (values < low) | (values > high)):
            return
        outside &= np.isfinite(values)
        for at, row in zip(*(each.tolist() for each in outside.nonzero()), strict=True):
            feature, value, ends = design.numeric[at], values[at, row], (low[at, 0], high[at, 0])
            if value in feature.placeholders or (feature.type == "date" and value > ends[1]):
                continue
            used, side = (ends[0], "lowest") if value < ends[0] else (ends[1], "highest")
            beyond = min(abs(value - used) / (ends[1] - ends[0]), 10)
            message = (
                f"{feature.name}={spell(feature, value)} is priced as {spell(feature, used)}, the "
                f"{side} value with enough sales. The interval is wider for that."
            )
            yield (
                row,
                (4 * self._spreads[at] * np.log1p(beyond)) ** 2,
                Notice("outside_range", message),
            )

    def _unusual_pairs(self, rows: Rows, known: Mask) -> Iterator[tuple[int, float, Notice]]:
        if not len(self._limits):
            return
        scores = self._design.values(rows).scores
        excess = np.abs(
            scores.take(self._first, 0) - self._correlations * scores.take(self._second, 0)
        )
        if not np.count_nonzero(excess > self._limits):
            return
        given = known[self._scored]
        excess *= (given[self._first] & given[self._second]) / self._limits
        for row in np.flatnonzero(excess.max(axis=0) > 1).tolist():
            pair = self._errors.correlated[worst := int(excess[:, row].argmax())]
            first, second = (
                f"{name}={spell(self._design.numeric[at], rows.numeric[at, row])}"
                for name in (pair.first, pair.second)
                for at in [self._design.position[name]]
            )
            message = f"Next to no sale had {first} with {second}. The interval is wider for that."
            yield row, min(excess[worst, row], 2), Notice("unusual_combination", message)
