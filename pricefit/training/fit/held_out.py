"""Each fold's line, applied to some rows."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pricefit.core.arrays import Floats, Ints
from pricefit.features.rows import Rows
from pricefit.model.automatic.sales import Sales
from pricefit.training.data.batch import Batch
from pricefit.training.data.dataset import Dataset
from pricefit.training.data.keeping import as_sales, latest_rows
from pricefit.training.fit.solve import FittedLine


class Fold(NamedTuple):
    """The rows that a line saw and those held out; and for every row, its estimate and more."""

    seen: Ints
    held: Ints
    estimates: Floats
    products: Floats


def apply_folds(
    fitted: FittedLine, batch: Batch, more_weights: Callable[[Floats], Floats] | None = None
) -> list[Fold]:
    """`batch` has the design's codes. `more_weights(theta)` give the `products` (terms × any)."""
    design, thetas = fitted.regression.design, fitted.fold_thetas
    in_time = fitted.regression.dataset.schema.time_column is not None
    splits = {
        group: (np.flatnonzero(seen), np.flatnonzero(held))
        for group in thetas
        if (held := batch.groups == group).any()
        if (seen := batch.groups < group if in_time else ~held).any()
    }
    weights = [
        np.column_stack([thetas[g][1:], *([more_weights(thetas[g])] if more_weights else [])])
        for g in splits
    ]
    if in_time and design.dates:
        # As for the finished model, time stands still after the last day that the line saw.
        rows = (_no_later(batch.rows, seen, len(design.numbers)) for seen, _ in splits.values())
        products = list(map(design.times, rows, weights, strict=False))
    else:
        products = (
            np.hsplit(design.times(batch.rows, np.hstack(weights)), len(splits)) if splits else []
        )
    return [
        Fold(*splits[group], thetas[group][0] + each[:, 0], each[:, 1:])
        for group, each in zip(splits, products, strict=True)
    ]


def held_out_estimates(folds: list[Fold], rows: int) -> Floats:
    """NaN for rows that no fold holds out."""
    estimates = np.full(rows, np.nan)
    for fold in folds:
        estimates[fold.held] = fold.estimates[fold.held]
    return estimates


def held_out_sales(dataset: Dataset, fitted: FittedLine) -> Sales:
    """The rows that a model would keep, with the line's own held-out estimates."""
    design = fitted.regression.design
    kept = latest_rows(dataset, design)
    batch = replace(kept, rows=dataset.schema.recoder(design)(kept.rows))
    estimates = held_out_estimates(apply_folds(fitted, batch), len(batch))
    return as_sales(kept, fitted.regression.as_prices(estimates), dataset.schema, design)


def _no_later(rows: Rows, seen: Ints, first_date: int) -> Rows:
    numeric = rows.numeric.copy()
    dates = numeric[first_date:]
    last_days = np.fmax.reduce(dates[:, seen], axis=1, keepdims=True)
    np.minimum(dates, np.nan_to_num(last_days, nan=np.inf), out=dates)
    return Rows(numeric, rows.codes)
