"""A model's kept sales, ready to be searched."""

from typing import Any, NamedTuple

import numpy as np

from pricefit.core.arrays import Floats, Ints, Mask
from pricefit.core.kernel import Correction, correct
from pricefit.features.rows import Rows
from pricefit.model.automatic.sales import Sales
from pricefit.model.automatic.similarity import Neighbourhood, Similarity, Space
from pricefit.model.linear import LinearModel
from pricefit.parallel import in_runs


class Nearest(NamedTuple):
    """By row, nearest first: positions among the kept sales, and what each says of the price."""

    at: Ints
    adjusted_prices: Floats
    weights: Floats

    @property
    def per_row(self) -> int:
        return self.at.shape[1]


class Comparables:
    def __init__(self, line: LinearModel, sales: Sales, similarity: Similarity) -> None:
        self._line, self._sales, self.similarity = line, sales, similarity
        design, theta = line.design, np.array(line.theta)
        self.rows, self.space = sales.rows(design), Space(design, similarity.dimensions)
        self.effect_weights = self.space.effect_weights(theta)
        products = design.times(self.rows, np.column_stack([theta[1:], self.effect_weights]))
        self._estimates = theta[0] + products[:, 0]
        self.points = self.space.points(self.rows, products[:, 1:], self._estimates)
        self._targets = line.as_target(sales.prices)
        self.errors = self._targets - self._estimates
        errors, scales = self.errors / self.space.unit, similarity.metric.scales
        self._neighbourhood = Neighbourhood(self.points, errors, sales.weights, scales)

    def near(self, rows: Rows, effects: Floats, estimates: Floats) -> tuple[Ints, Correction, Mask]:
        """Each row's nearest sales, what they say of its estimate, and whether one is a twin."""
        at, pairs = self._neighbourhood.pairs(self.space.points(rows, effects, estimates))
        return at, correct(pairs, self.similarity.metric), pairs.recurs

    def nearest(self, rows: Rows, estimates: Floats, count: int) -> Nearest:
        line, sales = self._line, self._sales

        def run(some: slice) -> tuple[Ints, Floats]:
            effects = line.design.times(taken := rows.take(some), self.effect_weights)
            at, found, _ = self.near(taken, effects, estimates[some])
            totals = found.weights.sum(axis=1, keepdims=True, dtype=float) + 1e-300
            order = np.lexsort([sales.row_numbers[at], -found.weights])[:, :count]
            weights = np.take_along_axis(found.weights, order, 1)
            return np.take_along_axis(at, order, 1), weights / totals

        at, shares = map(np.concatenate, zip(*in_runs(run, len(rows)), strict=True))
        moves = (1 - self.similarity.slope) * (estimates[:, None] - self._estimates[at])
        adjusted = self._targets[at] + moves
        adjusted = np.exp(adjusted) if line.log_target else adjusted
        return Nearest(at, adjusted, shares)

    def columns(self, nearest: Nearest) -> dict[str, list[Any]]:
        """What is told of the sales, row after row."""
        sales, picked = self._sales, nearest.at.ravel()
        labels = [sales.labels[at] for at in picked] if sales.labels else [None] * len(picked)
        return {
            "row": sales.row_numbers[picked].tolist(),
            "label": labels,
            "price": sales.prices[picked].tolist(),
            "adjusted_price": nearest.adjusted_prices.ravel().tolist(),
            "weight": nearest.weights.ravel().tolist(),
        }

    def describe(self, nearest: Nearest) -> list[list[dict[str, Any]]]:
        """Each row's sales as JSON, with their features."""
        features = _records(self._sales.columns(self._line.design, nearest.at.ravel()))
        sales, count = _records(self.columns(nearest) | {"features": features}), nearest.per_row
        return [sales[start : start + count] for start in range(0, len(sales), count)]


def _records(columns: dict[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
