"""A few rows that bend the line, or that make up most of its error."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pricefit.core.arrays import Floats, Ints, Mask
from pricefit.core.fitting import fit_stably, mean_squared_error
from pricefit.core.moments import Moments
from pricefit.errors import Notice, listing
from pricefit.features.columns import spell
from pricefit.training.config import FitConfig
from pricefit.training.data.batch import Batch
from pricefit.training.data.dataset import Dataset
from pricefit.training.data.placeholders import fences
from pricefit.training.fit.regression import Regression
from pricefit.training.fit.solve import FittedLine

FEWEST_ROWS = 10
# More than this share of the rows are a part of the market, not outliers.
FEW = 0.2
# The share of a column's variance with which one far value can turn the line, and many can.
LEVERAGE, JOINT_LEVERAGE = 0.1, 0.5
# Bent: the other rows' squared error is this many times what it would be without the few.
BENT = 1.2
# Overfitted: the line that saw the rows misses by under this share of what one that did not does.
OVERFITTED = 0.5


@dataclass(frozen=True)
class FarValues:
    """Those beyond the fences of number `at`, or else of the price."""

    name: str
    at: int | None
    low: float
    high: float

    def column(self, batch: Batch) -> Floats:
        return batch.prices if self.at is None else batch.rows.numeric[self.at]

    def __call__(self, batch: Batch) -> Mask:
        values = self.column(batch)
        return (values < self.low) | (values > self.high)


def outliers(
    plain: Regression,
    whole: Moments,
    sample: Batch,
    fitted: FittedLine,
    config: FitConfig,
    reported: Collection[str],
) -> Iterator[Notice]:
    """`reported` are the columns whose far values another warning names."""
    if whole.rows < FEWEST_ROWS or not fitted.fit.converged:
        return
    # Curves flatten out before a far value, and Huber's loss resists a far price.
    is_plain = fitted.regression.design is plain.design
    far = _far_values(plain, whole, sample, fitted) if is_plain else ()
    suspects = [x for x in far if x.name not in reported and x(sample).mean() <= FEW]
    are_few = suspects and _any_of(suspects, sample).mean() <= FEW
    if are_few and (notice := _bent_by_values(fitted, suspects)):
        yield notice
        return

    dominant, share = _dominant_rows(fitted)
    if not len(dominant):
        return
    rows = dominant.row_numbers
    if _overfitted(fitted, dominant):
        advice = " The model comes near them only when trained on them: it overfits there."
        advice += "" if config.search else " Use auto=true."
    else:
        # An automatic model has tried Huber's loss already.
        tried = config.search or fitted.robust
        advice = "" if tried else " Use loss=huber or auto=true to limit their pull."
        if is_plain and (change := _bend(fitted, lambda batch: np.isin(batch.row_numbers, rows))):
            yield Notice("influential_rows", f"{_name(rows)} the fit: {change}.{advice}")
            return
    yield Notice(
        "dominant_errors",
        f"{_name(rows, 'make')} up {share:.0%} of the squared error, so rmse and r2 say little "
        f"about the other rows.{advice}",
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


def _overfitted(fitted: FittedLine, dominant: Batch) -> bool:
    regression, theta = fitted.regression, fitted.fit.theta
    estimates = regression.design.encode(dominant.rows).times(theta[1:]) + theta[0]
    seen = np.abs(regression.as_prices(estimates) - dominant.prices)
    return bool((seen < OVERFITTED * fitted.residuals.worst.misses[: len(dominant)]).all())


def _far_values(
    plain: Regression, whole: Moments, sample: Batch, fitted: FittedLine
) -> Iterator[FarValues]:
    """Those with leverage. The line passes close to them, so their errors hide them."""
    design, counts, prices = plain.design, plain.dataset.counts, fitted.residuals.train.prices
    squares = dict(zip((term.group for term in design.terms), whole.squares, strict=False))
    columns: list[tuple[str, int | None, float, float, float, float]] = [
        (each.name, at, each.lowest, each.highest, each.mean, squares[each.name, 1])
        for at, each in enumerate(design.numbers)
    ]
    target = plain.dataset.schema.target.name
    columns.append(
        (target, None, counts.lowest, counts.highest, prices.mean[0], prices.cross[0, 0])
    )
    for name, at, lowest, highest, mean, total in columns:
        values = sample.prices if at is None else sample.rows.numeric[at]
        far = FarValues(name, at, *fences(values, lowest, highest))
        ends = [(end - mean) ** 2 for end in (lowest, highest) if not far.low < end < far.high]
        if not ends:
            continue
        sampled = np.sum((values[far(sample)] - mean) ** 2) * counts.rows / len(sample)
        if max(ends) >= LEVERAGE * total or sampled >= JOINT_LEVERAGE * total:
            yield far


def _bent_by_values(fitted: FittedLine, suspects: list[FarValues]) -> Notice | None:
    if not (change := _bend(fitted, partial(_any_of, suspects))):
        return None
    # A long tail in another column is not to blame.
    alone = [each for each in suspects if len(suspects) > 1 and _bend(fitted, each)]
    if alone and (narrower := _bend(fitted, partial(_any_of, alone))):
        suspects, change = alone, narrower

    dataset, numbers = fitted.regression.dataset, fitted.regression.design.numbers
    rows, values, conditions = [], [], []
    for far in suspects:
        row_numbers, cells = _gather(dataset, far)
        rows.append(row_numbers)
        for sign, beyond in (("<", cells[cells > far.high]), (">", cells[cells < far.low])):
            if beyond.size:
                nearest = spell(None, float(beyond.min() if sign == "<" else beyond.max()))
                values.append(f"{far.name}={nearest}")
                conditions.append(f"{far.name}{sign}{nearest}")
    # A comparison would leave out the rows with blanks too.
    has_blanks = any(numbers[far.at].has_blanks for far in suspects if far.at is not None)
    remedy = "" if has_blanks else f"; to leave such rows out, use where={','.join(conditions)}"
    message = f"{_name(np.concatenate(rows))} the fit: {change}. Check {listing(values)}{remedy}."
    return Notice("influential_rows", message)


def _any_of(suspects: list[FarValues], batch: Batch) -> Mask:
    return np.logical_or.reduce([far(batch) for far in suspects])


def _gather(dataset: Dataset, far: FarValues) -> tuple[Ints, Floats]:
    def pick(batch: Batch) -> list[tuple[Ints, Floats]]:
        return [(batch.row_numbers[beyond := far(batch)], far.column(batch)[beyond])]

    rows, values = zip(*dataset.total(pick), strict=True)
    return np.concatenate(rows), np.concatenate(values)


def _bend(fitted: FittedLine, suspect: Callable[[Batch], Mask]) -> str | None:
    """How the line would change without the suspects, if that matters to the other rows."""
    regression = fitted.regression
    others = regression.dataset.filter(lambda batch: ~suspect(batch))
    moments = replace(regression, dataset=others).folds().whole
    # A line that is left with few rows for each term fits them better, whichever rows went.
    freedom = moments.rows - fitted.fit.kept.sum() - 1
    if freedom <= 0:
        return None
    thetas = np.array([fitted.fit.theta, fit_stably(moments, fitted.method).theta])
    bent, straight = mean_squared_error(moments, thetas)
    if bent <= BENT * straight * moments.rows / freedom:
        return None
    term = int(np.argmax(np.abs(thetas[0] - thetas[1])[1:] * moments.sd[:-1]))
    now, without = regression.design.in_file_units(thetas.T)[1 + term]
    name = regression.design.term_names[term]
    return f"the weight of {name} is {now:.4g}, and would be {without:.4g} otherwise"


def _name(rows: Ints, verb: str = "bend") -> str:
    numbers = np.unique(rows).tolist()
    return f"Row {numbers[0]} {verb}s" if len(numbers) == 1 else f"Rows {listing(numbers)} {verb}"
