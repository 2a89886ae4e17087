"""A few rows that bend the line, or that make up most of its error."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.core.fitting import fit_stably, mean_squared_error
from pricefit.core.moments import Moments
from pricefit.errors import Notice, listing
from pricefit.features.columns import spell
from pricefit.training.data.batch import Batch, join
from pricefit.training.fit.regression import Regression
from pricefit.training.fit.residuals import WORST_ROWS
from pricefit.training.fit.solve import FittedLine

FEWEST_ROWS = 10
# A value is wild this many widths of the middle 80% beyond it.
WILD = 3.0
# One value with this share of a column's variance has the leverage to turn the line.
LEVERAGE = 0.1
# Bent: the other rows' squared error is this many times what it would be without the few.
BENT = 1.2


def outliers(
    plain: Regression, whole: Moments, sample: Batch, fitted: FittedLine
) -> Iterator[Notice]:
    if whole.rows < FEWEST_ROWS or not fitted.fit.converged:
        return
    dominant, share = _dominant_rows(fitted)
    # Curves flatten out before a wild value, and Huber's loss resists a wild price.
    is_plain = fitted.regression.design is plain.design
    suspects = (
        join([dominant, *_high_leverage(plain, whole, sample)])
        if is_plain
        else dominant.take(np.arange(0))
    )
    if len(suspects) and (change := _bend(fitted, suspects)):
        yield Notice(
            "influential_rows",
            f"{_name(suspects)} the fit: {change}. {_remedy(plain, sample, suspects)}",
        )
    elif len(dominant):
        yield Notice(
            "dominant_errors",
            f"{_name(dominant, 'make')} up {share:.0%} of the squared error, so rmse and r2 say "
            f"little about the other rows. {_remedy(plain, sample, dominant)}",
        )


def _dominant_rows(fitted: FittedLine) -> tuple[Batch, float]:
    """The fewest rows that make up over half of the squared error, if they are few."""
    scored = fitted.residuals
    total = (scored.held_out or scored.train).squared_error
    few = max(fitted.moments.rows // 40, 1)
    # What is left of an exact fit is rounding, however it is shared out.
    exact = total <= 1e-20 * scored.train.prices.about_zero().cross[0, 0]
    shares = np.zeros(1) if exact else np.cumsum(scored.worst.misses[:few] ** 2) / total
    count = int(shares.searchsorted(0.5, "right")) + 1 if shares[-1] > 0.5 else 0
    return scored.worst.rows.take(np.arange(count)), float(shares[count - 1])


def _high_leverage(plain: Regression, whole: Moments, sample: Batch) -> Iterator[Batch]:
    """Rows with a wild value. The line passes close to them, so their errors hide them."""
    design = plain.design
    position = {term.group: at for at, term in enumerate(design.terms)}
    for at, number in enumerate(design.numbers):
        reach = max(number.highest - number.mean, number.mean - number.lowest)
        if reach**2 < LEVERAGE * whole.cross.diagonal()[position[number.name, 1]]:
            continue
        low, high = _fences(sample.rows.numeric[at])
        if low <= number.lowest and number.highest <= high:
            continue
        rows = join(plain.dataset.total(partial(_outside, at, low, high)))
        far = np.abs(rows.rows.numeric[at] - (low + high) / 2)
        farthest = rows.take(far >= far.max() / 3)
        if len(farthest) <= WORST_ROWS:
            yield farthest


def _outside(at: int, low: float, high: float, batch: Batch) -> list[Batch]:
    return [batch.take((batch.rows.numeric[at] < low) | (batch.rows.numeric[at] > high))]


def _fences(values: Floats) -> tuple[float, float]:
    present = values[~np.isnan(values)]
    low, high = np.quantile(present, [0.1, 0.9]) if present.size else (0, 0)
    reach = WILD * (high - low) or np.inf
    return low - reach, high + reach


def _bend(fitted: FittedLine, suspects: Batch) -> str | None:
    """How the line would change without the suspects, if that matters to the other rows."""
    regression = fitted.regression
    if len(suspects) > len(regression.dataset) / 5:
        return None
    others = regression.dataset.filter(
        lambda batch: ~np.isin(batch.row_numbers, suspects.row_numbers)
    )
    moments = replace(regression, dataset=others).folds().whole
    thetas = np.array([fitted.fit.theta, fit_stably(moments, fitted.method).theta])
    bent, straight = mean_squared_error(moments, thetas)
    if bent <= BENT * straight:
        return None
    term = int(np.argmax(np.abs(thetas[0] - thetas[1])[1:] * moments.sd[:-1]))
    now, without = regression.design.in_file_units(thetas.T)[1 + term]
    name = regression.design.term_names[term]
    return f"the weight of {name} is {now:.4g}, and would be {without:.4g} otherwise"


def _name(rows: Batch, verb: str = "bend") -> str:
    numbers = np.unique(rows.row_numbers).tolist()
    return f"Row {numbers[0]} {verb}s" if len(numbers) == 1 else f"Rows {listing(numbers)} {verb}"


def _remedy(plain: Regression, sample: Batch, rows: Batch) -> str:
    """A condition that leaves out the wildest value among the rows."""
    numeric = plain.design.numeric
    values = np.vstack([rows.rows.numeric, rows.prices])
    fences = np.array([_fences(line) for line in (*sample.rows.numeric, sample.prices)])
    middle, reach = fences.mean(axis=1), np.diff(fences)[:, 0] / 2
    wildness = np.nan_to_num(np.abs(values - middle[:, None]) / reach[:, None])
    column = int(wildness.max(axis=1).argmax())
    if wildness[column].max() < 0.5:
        return "Check for a typing error, or limit the harm with loss=huber or auto=true."

    # Of the values that are nearly as wild, the mildest: the condition then catches them all.
    wildest = values[column, wildness[column].argmax()]
    high = wildest > middle[column]
    alike = values[column, wildness[column] >= min(wildness[column].max(), 1)]
    edge = alike[alike > middle[column]].min() if high else alike[alike < middle[column]].max()
    feature = numeric[column] if column < len(numeric) else None
    name, value = (
        feature.name if feature else plain.dataset.schema.target.name,
        spell(feature, edge),
    )
    return f"Check {name}={value}; to leave it out, use where={name}{'<' if high else '>'}{value}."
