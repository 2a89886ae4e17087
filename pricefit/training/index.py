"""A price index: what a like-for-like item cost in each month, quarter or year.

A period's price is the model's for some typical rows at that time, moved by the median of what
the model got wrong in the period. So the index follows the market, even if the model has only a
straight trend. The move is shrunk as far as it could be chance.
"""

from itertools import pairwise

import numpy as np

from pricefit.core.arrays import Floats, Ints
from pricefit.model.summary import Period
from pricefit.training.data.batch import Batch
from pricefit.training.data.dataset import Dataset
from pricefit.training.fit.huber import MEDIAN_OF_NORMAL_SIZES
from pricefit.training.fit.residuals import RANKED_ROWS
from pricefit.training.fit.solve import FittedLine

TYPICAL_ROWS = 32
MOST_PERIODS = 240
# A period with fewer sales has the model's own price, which gives none of theirs away.
FEWEST_ROWS = 5


def price_index(fitted: FittedLine, sample: Batch) -> list[Period]:
    """`sample` has the design's codes. Empty with no date, or if prices start at zero or below."""
    regression, theta = fitted.regression, fitted.fit.theta
    design, dataset = regression.design, regression.dataset
    if (at := design.sale_date(dataset.schema.time_column)) is None:
        return []
    # The index is not worth reading a large file once more.
    source = Dataset(dataset.schema, [sample]) if dataset.readers else dataset
    picks = source.sampler(RANKED_ROWS)

    def summarise(batch: Batch) -> list[Floats]:
        picked = picks(batch) & ~np.isnan(batch.rows.numeric[at])
        batch = batch if picked.all() else batch.take(picked)
        errors = regression.errors(batch, theta) if len(batch) else batch.prices
        days, weights = batch.rows.numeric[at], batch.weighted(np.ones(len(batch)))
        # Within a day, rows go by their hashes, so that their order in the file does not matter.
        return [np.array([days + batch.hashes / 2.0**65, days, errors, weights])]

    dated = np.hstack(source.total(summarise))
    if not dated.size:
        return []
    days, errors, weights = dated[1:, np.argsort(dated[0])]
    names, starts = _periods(days)
    spans = [slice(*ends) for ends in pairwise([*starts.tolist(), len(days)])]

    typical = np.argsort(sample.hashes)[:TYPICAL_ROWS]
    rows = sample.rows.take(np.tile(typical, len(spans)))
    rows.numeric[at] = np.repeat([days[span].mean() for span in spans], len(typical))
    modelled = design.encode(rows).times(theta[1:]).reshape(len(spans), -1).mean(axis=1)
    prices = regression.as_prices(theta[0] + modelled + _moves(errors, weights, spans))
    if prices[0] <= 0:
        return []
    scale = len(dataset) / min(len(source), RANKED_ROWS)
    return [
        Period(period=name, index=index, rows=round(scale * (span.stop - span.start)))
        for name, index, span in zip(names, 100 * (prices / prices[0]), spans, strict=True)
    ]


def _periods(days: Floats) -> tuple[list[str], Ints]:
    """The shortest that usually have enough sales: their names, and where each starts in `days`."""
    months = days.astype("datetime64[D]").astype("datetime64[M]").astype(int) + 12 * 1970
    for length in (1, 3, 12):
        numbers, starts, rows = np.unique(months // length, return_index=True, return_counts=True)
        if len(numbers) <= MOST_PERIODS and np.median(rows) >= FEWEST_ROWS:
            break
    style = {1: "{:04}-{:02}", 3: "{:04}-Q{}", 12: "{:04}"}[length]
    dates = (divmod(number, 12 // length) for number in numbers.tolist())
    return [style.format(year, part + 1) for year, part in dates], starts


def _moves(errors: Floats, weights: Floats, spans: list[slice]) -> Floats:
    """Each period's median error, shrunk towards the usual one by empirical Bayes."""
    rows = np.array([span.stop - span.start for span in spans])
    if not (enough := rows >= FEWEST_ROWS).any():
        return np.zeros(len(spans))
    medians = np.array([_median(errors[span], weights[span]) for span in spans])
    # One sale's error differs from the next by chance alone. A median has π/2 of a mean's variance.
    variance = (np.median(np.abs(np.diff(errors))) / MEDIAN_OF_NORMAL_SIZES) ** 2 / 2
    noise = np.pi / 2 * variance / rows
    moves = medians - np.average(medians[enough], weights=rows[enough])
    signal = np.mean((moves**2 - noise)[enough])
    return moves * enough * signal / (signal + noise) if signal > 0 else np.zeros(len(spans))


def _median(values: Floats, weights: Floats) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
