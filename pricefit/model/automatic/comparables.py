"""A model's kept sales, ready to be searched."""

from typing import Any

import numpy as np

from pricefit.core.arrays import Floats, Ints, Mask
from pricefit.core.kernel import Correction, correct
from pricefit.features.rows import Rows
from pricefit.model.automatic.sales import Sales
from pricefit.model.automatic.similarity import Neighbourhood, Similarity, Space
from pricefit.model.linear import LinearModel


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

    def describe(self, rows: Rows, estimates: Floats, count: int) -> list[list[dict[str, Any]]]:
        """For each row, its `count` nearest sales as JSON, nearest first."""
        line, sales = self._line, self._sales
        at, found, _ = self.near(rows, line.design.times(rows, self.effect_weights), estimates)
        shares = found.weights / (found.weights.sum(axis=1, keepdims=True, dtype=float) + 1e-300)
        order = np.lexsort([sales.row_numbers[at], -shares])[:, :count]
        at, shares = np.take_along_axis(at, order, 1), np.take_along_axis(shares, order, 1)
        moves = (1 - self.similarity.slope) * (estimates[:, None] - self._estimates[at])
        adjusted = self._targets[at] + moves
        adjusted = np.exp(adjusted) if line.log_target else adjusted
        picked = at.ravel()
        columns = sales.columns(line.design, picked)
        described = [
            {
                "row": int(sales.row_numbers[sale]),
                "label": sales.labels[sale] if sales.labels else None,
                "price": float(sales.prices[sale]),
                "adjusted_price": price,
                "weight": share,
                "features": dict(zip(columns, values, strict=True)),
            }
            for sale, price, share, *values in zip(
                picked,
                adjusted.ravel().tolist(),
                shares.ravel().tolist(),
                *columns.values(),
                strict=True,
            )
        ]
        return [described[start : start + at.shape[1]] for start in range(0, at.size, at.shape[1])]
