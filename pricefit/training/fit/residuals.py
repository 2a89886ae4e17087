"""The last pass: the errors of a line on its own rows, and of its folds on the rows held out."""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.core.scores import Scores
from pricefit.features.rows import Rows
from pricefit.training.data.batch import Batch, join
from pricefit.training.fit.regression import ByGroup, Regression

# Medians and quantiles of errors are exact up to this many rows, and from a sample beyond.
RANKED_ROWS = 100_000
WORST_ROWS = 5


@dataclass(frozen=True)
class Worst:
    """The few rows with the largest misses, largest first."""

    rows: Batch
    misses: Floats

    @classmethod
    def of(cls, rows: Batch, misses: Floats) -> Worst:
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


def residuals(regression: Regression, theta: Floats, fold_thetas: dict[int, Floats]) -> Residuals:
    """Score the line on every row, and each fold's line on the rows that it did not see."""
    design = regression.design
    picks = regression.dataset.sampler(RANKED_ROWS)
    in_time = regression.dataset.schema.time_column is not None
    last_days = _last_days_before(regression) if in_time and design.dates else {}

    def summarise(batch: Batch) -> Residuals:
        fitted, unseen = np.empty_like(batch.prices), np.empty_like(batch.prices)
        is_held = np.zeros(len(batch), bool)
        for group, at in batch.spans():
            matrix = regression.matrix(batch, at)
            unseen[at] = fitted[at] = matrix.times(theta[1:]) + theta[0]
            if (line := fold_thetas.get(group)) is not None:
                if group in last_days:
                    matrix = design.encode(_no_later(batch.rows.take(at), last_days[group]))
                unseen[at], is_held[at] = matrix.times(line[1:]) + line[0], True

        errors, sampled = regression.as_target(batch.prices) - fitted, picks(batch)
        train = Scores.of(batch.prices, regression.as_prices(fitted), sampled, batch.weights)
        unseen = regression.as_prices(unseen)
        held = slice(None) if is_held.all() else is_held
        scores = (
            Scores.of(batch.prices[held], unseen[held], sampled[held], batch.weights_at(held))
            if is_held.any()
            else None
        )
        misses = np.abs(unseen - batch.prices) * (is_held if fold_thetas else 1)
        return Residuals(
            float(batch.weighted(errors) @ errors), train, scores, Worst.of(batch, misses)
        )

    return regression.dataset.total(summarise)


def _last_days_before(regression: Regression) -> dict[int, Floats]:
    """For each period, the last dates of the earlier ones: where its model's trend would end."""
    first_date = len(regression.design.numbers)

    def latest(batch: Batch) -> ByGroup:
        dates = batch.rows.numeric[first_date:]
        return ByGroup((group, [np.fmax.reduce(dates[:, at], 1)]) for group, at in batch.spans())

    found = regression.dataset.total(latest)
    groups = sorted(found)
    so_far = np.fmax.accumulate([np.fmax.reduce(found[group]) for group in groups])
    return dict(zip(groups[1:], np.nan_to_num(so_far, nan=np.inf), strict=False))


def _no_later(rows: Rows, last_days: Floats) -> Rows:
    numeric = rows.numeric.copy()
    dates = numeric[-len(last_days) :]
    np.minimum(dates, last_days[:, None], out=dates)
    return Rows(numeric, rows.codes)
