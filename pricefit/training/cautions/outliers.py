"""A few rows that bend the line, or that make up most of its error."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.core.fitting import fit_stably, mean_squared_error
from pricefit.core.moments import merge
from pricefit.errors import Notice, listing
from pricefit.features.kinds import spell
from pricefit.training.blocks import Block, join
from pricefit.training.passes import WORST_ROWS, moments_by_group
from pricefit.training.preparation import Prepared
from pricefit.training.solving import Solution

FEWEST_ROWS = 10
# A value is wild this many widths of the middle 80% beyond it.
WILD = 3.0
# One value with this share of a column's variance has the leverage to turn the line.
LEVERAGE = 0.1
# Bent: the other rows' squared error is this many times what it would be without the few.
BENT = 1.2


def outliers(prepared: Prepared, solution: Solution) -> Iterator[Notice]:
    if prepared.folds.whole.count < FEWEST_ROWS or not solution.fit.converged:
        return
    dominant, share = _dominant_rows(prepared, solution)
    # Curves flatten out before a wild value, and Huber's loss resists a wild price.
    is_plain = solution.regression.design is prepared.regression.design
    suspects = join([dominant, *_levers(prepared)]) if is_plain else dominant.take(np.arange(0))
    if len(suspects) and (change := _bend(prepared, solution, suspects)):
        yield Notice(
            "influential_rows",
            f"{_name(suspects)} the fit: {change}. {_remedy(prepared, suspects)}",
        )
    elif len(dominant):
        yield Notice(
            "dominant_errors",
            f"{_name(dominant, 'make')} up {share:.0%} of the squared error, so rmse and r2 say "
            f"little about the other rows. {_remedy(prepared, dominant)}",
        )


def _dominant_rows(prepared: Prepared, solution: Solution) -> tuple[Block, float]:
    """The fewest rows that make up over half of the squared error, if they are few."""
    scored = solution.residuals
    total = (scored.held_out or scored.train).squared_error
    few = max(int(prepared.folds.whole.count) // 40, 1)
    # What is left of an exact fit is rounding, however it is shared out.
    exact = total <= 1e-20 * scored.train.prices.about_zero().cross[0, 0]
    shares = np.zeros(1) if exact else np.cumsum(scored.worst.misses[:few] ** 2) / total
    count = int(shares.searchsorted(0.5, "right")) + 1 if shares[-1] > 0.5 else 0
    return scored.worst.rows.take(np.arange(count)), float(shares[count - 1])


def _levers(prepared: Prepared) -> Iterator[Block]:
    """Rows with a wild value. The line passes close to them, so their errors hide them."""
    design, whole = prepared.regression.design, prepared.folds.whole
    for at, number in enumerate(design.numbers):
        reach = max(number.highest - number.mean, number.mean - number.lowest)
        if reach**2 < LEVERAGE * whole.cross.diagonal()[at * design.degree]:
            continue
        low, high = _fences(prepared.learned.sample.rows.measures[at])
        if low <= number.lowest and number.highest <= high:
            continue
        rows = join(prepared.regression.sales.total(partial(_outside, at, low, high)))
        far = np.abs(rows.rows.measures[at] - (low + high) / 2)
        farthest = rows.take(far >= far.max() / 3)
        if len(farthest) <= WORST_ROWS:
            yield farthest


def _outside(at: int, low: float, high: float, block: Block) -> list[Block]:
    return [block.take((block.rows.measures[at] < low) | (block.rows.measures[at] > high))]


def _fences(values: Floats) -> tuple[float, float]:
    present = values[~np.isnan(values)]
    low, high = np.quantile(present, [0.1, 0.9]) if present.size else (0, 0)
    reach = WILD * (high - low) or np.inf
    return low - reach, high + reach


def _bend(prepared: Prepared, solution: Solution, suspects: Block) -> str | None:
    """How the line would change without the suspects, if that matters to the other rows."""
    regression = solution.regression
    if len(suspects) > len(regression.sales) / 5:
        return None
    others = regression.sales.keep(lambda block: ~np.isin(block.row_numbers, suspects.row_numbers))
    moments = merge(moments_by_group(replace(regression, sales=others)).values())
    thetas = np.array([solution.fit.theta, fit_stably(moments, solution.method).theta])
    bent, straight = mean_squared_error(moments, thetas)
    if bent <= BENT * straight:
        return None
    term = int(np.argmax(np.abs(thetas[0] - thetas[1])[1:] * moments.sd[:-1]))
    now, without = regression.design.in_file_units(thetas.T)[1 + term]
    name = regression.design.term_names[term]
    return f"the weight of {name} is {now:.4g}, and would be {without:.4g} otherwise"


def _name(rows: Block, verb: str = "bend") -> str:
    numbers = np.unique(rows.row_numbers).tolist()
    return f"Row {numbers[0]} {verb}s" if len(numbers) == 1 else f"Rows {listing(numbers)} {verb}"


def _remedy(prepared: Prepared, rows: Block) -> str:
    """A condition that leaves out the wildest value among the rows."""
    measures, sample = prepared.regression.design.measures, prepared.learned.sample
    values = np.vstack([rows.rows.measures, rows.prices])
    fences = np.array([_fences(line) for line in (*sample.rows.measures, sample.prices)])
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
    measure = measures[column] if column < len(measures) else None
    name, value = measure.name if measure else prepared.target, spell(measure, edge)
    return f"Check {name}={value}; to leave it out, use where={name}{'<' if high else '>'}{value}."
