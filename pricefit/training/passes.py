"""The passes over the rows that follow the profile: moments, then residuals."""

from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.core.fitting import Method, fit
from pricefit.core.moments import Moments
from pricefit.core.scores import Scores
from pricefit.features.rows import Rows
from pricefit.training.blocks import Block, join
from pricefit.training.regression import Regression

# Medians and quantiles of errors are exact up to this many rows, and from a sample beyond.
RANKED_ROWS = 100_000
WORST_ROWS = 5


class ByGroup(dict[int, Any]):
    """A summary for each group, merged group by group."""

    def __add__(self, other: ByGroup) -> ByGroup:
        shared = {group: self[group] + other[group] for group in self.keys() & other.keys()}
        return ByGroup(self | other | shared)


def moments_by_group(regression: Regression) -> dict[int, Moments]:
    def summarise(block: Block) -> ByGroup:
        target, groups = regression.target(block), regression.by_group(block)
        return ByGroup((group, Moments.of(matrix, target[at])) for group, at, matrix in groups)

    return regression.sales.total(summarise)


def polish(regression: Regression, whole: Moments, method: Method, theta: Floats) -> Floats:
    """Recover the digits that moments lose: fit the line's own residuals, and add that fit.

    Residuals and their products with the terms are taken in extended precision.
    """
    precise = theta.astype(np.longdouble)

    def products(block: Block) -> Floats:
        matrix = regression.matrix(block)
        residuals = regression.target(block) - precise[0] - matrix.times(precise[1:])
        return np.append(residuals.sum(), matrix.transposed_times(residuals))

    sums = regression.sales.total(products)
    centred = (sums[1:] - sums[0] * whole.mean[:-1]).astype(float)
    moments = whole.with_target(float(sums[0] / whole.count), centred, 0.0)
    correction = fit(moments, replace(method, start="zeros"))
    return theta + correction.theta


@dataclass(frozen=True)
class Worst:
    """The few rows with the largest misses, largest first."""

    rows: Block
    misses: Floats

    @classmethod
    def of(cls, rows: Block, misses: Floats) -> Worst:
        at = np.argpartition(misses, max(len(misses) - WORST_ROWS, 0))[-WORST_ROWS:]
        at = at[np.argsort(-misses[at])]
        return cls(rows.take(at), misses[at])

    def __add__(self, other: Worst) -> Worst:
        return Worst.of(join([self.rows, other.rows]), np.append(self.misses, other.misses))


@dataclass(frozen=True)
class Residuals:
    """`rss` is on the scale of the fit."""

    rss: float
    train: Scores
    held_out: Scores | None
    worst: Worst

    def __add__(self, other: Residuals) -> Residuals:
        held_out = [scores for scores in (self.held_out, other.held_out) if scores]
        return Residuals(
            self.rss + other.rss,
            self.train + other.train,
            reduce(add, held_out) if held_out else None,
            self.worst + other.worst,
        )


def residuals(
    regression: Regression, theta: Floats, fold_thetas: dict[int, Floats], *, in_time: bool
) -> Residuals:
    """Score the line on every row, and each fold's line on the rows that it did not see."""
    design = regression.design
    picks = regression.sales.sampler(RANKED_ROWS)
    last_days = _last_days_before(regression) if in_time and design.dates else {}

    def summarise(block: Block) -> Residuals:
        fitted, unseen = np.empty_like(block.prices), np.empty_like(block.prices)
        is_held = np.zeros(len(block), bool)
        for group, at, matrix in regression.by_group(block):
            unseen[at] = fitted[at] = matrix.times(theta[1:]) + theta[0]
            if (line := fold_thetas.get(group)) is not None:
                if group in last_days:
                    matrix = design.encode(_no_later(block.rows.take(at), last_days[group]))
                unseen[at], is_held[at] = matrix.times(line[1:]) + line[0], True

        errors, sampled = regression.target(block) - fitted, picks(block)
        train = Scores.of(block.prices, regression.as_prices(fitted), sampled)
        unseen = regression.as_prices(unseen)
        held = slice(None) if is_held.all() else is_held
        scores = (
            Scores.of(block.prices[held], unseen[held], sampled[held]) if is_held.any() else None
        )
        misses = np.abs(unseen - block.prices) * (is_held if fold_thetas else 1)
        return Residuals(float(errors @ errors), train, scores, Worst.of(block, misses))

    return regression.sales.total(summarise)


def _last_days_before(regression: Regression) -> dict[int, Floats]:
    """For each period, the last dates of the earlier ones: where its model's trend would end."""
    first_date = len(regression.design.numbers)

    def latest(block: Block) -> ByGroup:
        dates = block.rows.measures[first_date:]
        return ByGroup((group, [np.fmax.reduce(dates[:, at], 1)]) for group, at in block.spans())

    found = regression.sales.total(latest)
    groups = sorted(found)
    so_far = np.fmax.accumulate([np.fmax.reduce(found[group]) for group in groups])
    return dict(zip(groups[1:], np.nan_to_num(so_far, nan=np.inf), strict=False))


def _no_later(rows: Rows, last_days: Floats) -> Rows:
    measures = rows.measures.copy()
    dates = measures[-len(last_days) :]
    np.minimum(dates, last_days[:, None], out=dates)
    return Rows(measures, rows.codes)
