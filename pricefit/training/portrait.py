"""What pictures of a model need from its training rows, which are not kept."""

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.model.effects import effects
from pricefit.model.line import Line
from pricefit.model.summary import Bowl, Points, Portrait
from pricefit.training.gathering import recoder
from pricefit.training.preparation import Prepared
from pricefit.training.solving import Solution

POINTS = 400
BACKGROUND_ROWS = 64


def portray(prepared: Prepared, solution: Solution, line: Line, cross: Floats) -> Portrait:
    design, scored = line.design, solution.residuals
    sample = prepared.learned.raw_sample
    sample = sample.take(np.argsort(sample.hashes)[:POINTS])
    rows = recoder(prepared.gathered, design)(sample.rows)
    value = None
    of_one_number = len(design.features) == len(design.numbers) == 1
    if of_one_number and (present := ~np.isnan(rows.measures[0])).any():
        fitted = design.encode(rows).times(np.array(line.theta[1:])) + line.theta[0]
        prices, estimates = sample.prices[present], solution.regression.as_prices(fitted[present])
        value = rows.measures[0, present].tolist()
    else:
        prices, estimates = (scored.held_out or scored.train).sample()
        every = slice(None, None, -(-len(prices) // POINTS))
        prices, estimates = prices[every], estimates[every]
    return Portrait(
        points=Points(price=prices.tolist(), estimate=estimates.tolist(), value=value),
        bowl=_bowl(solution, line),
        effects=effects(line, cross, rows.take(slice(BACKGROUND_ROWS))) if design.shapes else None,
    )


def _bowl(solution: Solution, line: Line) -> Bowl | None:
    moments = solution.moments
    if len(moments.mean) != 2 or not line.design.numbers or line.shapes or solution.method.alpha:
        return None
    (x_variance, covariance), (_, y_variance) = moments.cross / moments.count
    return Bowl(
        x_mean=moments.mean[0] + line.design.numbers[0].centre,
        y_mean=moments.mean[1],
        x_variance=x_variance,
        y_variance=y_variance + 2 * solution.excess,
        covariance=covariance,
    )
