"""The data for a model's charts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pricefit.features.design import Design
from pricefit.model.linear import LinearModel
from pricefit.model.summary import Bowl, PlotData, Points
from pricefit.training.data.batch import Batch
from pricefit.training.fit.solve import FittedLine
from pricefit.training.index import price_index

POINTS = 400


def plot_data(fitted: FittedLine, line: LinearModel, sample: Batch) -> PlotData:
    design, scored = line.design, fitted.residuals
    recoded = replace(sample, rows=fitted.regression.dataset.schema.recoder(design)(sample.rows))
    sample = recoded.take(np.argsort(sample.hashes)[:POINTS])
    rows = sample.rows
    value = None
    of_one_number = len(design.features) == len(design.numbers) == 1
    if of_one_number and (present := design.fill(rows)[0] == rows.numeric[0]).any():
        on_line = design.encode(rows).times(np.array(line.theta[1:])) + line.theta[0]
        prices, estimates = sample.prices[present], fitted.regression.as_prices(on_line[present])
        value = rows.numeric[0, present].tolist()
    else:
        prices, estimates = (scored.held_out or scored.train).sample()
        every = slice(None, None, -(-len(prices) // POINTS))
        prices, estimates = prices[every], estimates[every]
    return PlotData(
        points=Points(price=prices.tolist(), estimate=estimates.tolist(), value=value),
        bowl=_bowl(fitted, line),
        index=price_index(fitted, recoded),
        gaps=dict(_gaps(design, recoded)),
    )


def _gaps(design: Design, sample: Batch) -> Iterator[tuple[str, float]]:
    """As in a flag, or a year of renovation that is 0 for most: no curve should span the gap."""
    for number, values in zip(design.numbers, sample.rows.numeric, strict=False):
        second = float(values[values > number.lowest].min(initial=number.highest))
        if second - number.lowest > number.highest - second:
            yield number.name, second


def _bowl(fitted: FittedLine, line: LinearModel) -> Bowl | None:
    moments = fitted.moments
    one_number = [term.kind for term in line.design.terms] == ["powers"] and line.design.numbers
    if not one_number or fitted.method.alpha:
        return None
    (x_variance, covariance), (_, y_variance) = moments.cross / moments.weight
    return Bowl(
        x_mean=moments.mean[0] + line.design.numbers[0].centre,
        y_mean=moments.mean[1],
        x_variance=x_variance,
        y_variance=y_variance + 2 * fitted.excess,
        covariance=covariance,
    )
