"""Least squares with a block of levels eliminated (the Frisch–Waugh–Lovell theorem).

The other terms are fitted to their variation within the levels. A level's effect is then the mean
of what they leave over in its rows. So time and memory grow only in step with the number of levels.
"""

import numpy as np

from pricefit.core.arrays import Floats, Mask
from pricefit.core.moments import Moments
from pricefit.core.rank import REDUNDANT


class Within:
    """`moments` are those of the other terms and the target, about their levels' means."""

    def __init__(self, whole: Moments) -> None:
        self._whole, self._others = whole, whole.outside[:-1]
        shares = whole.mean[whole.block]
        # The last level is the reference: the rows that have none of the block.
        totals = np.append(shares, 1 - shares.sum()) * whole.weight
        self._is_seen = totals > REDUNDANT * whole.weight
        self.has_reference = bool(self._is_seen[-1])
        self._per_weight = self._is_seen / np.where(self._is_seen, totals, 1)
        sums = _with_reference(whole.products[whole.block])
        self._means = sums * self._per_weight[:, None]
        cross = whole.products[whole.outside] - sums.T @ self._means
        varies = cross.diagonal() > REDUNDANT * whole.squares[whole.outside]
        varies[-1] = True
        cross *= np.outer(varies, varies)
        self.moments = Moments(whole.rows, whole.weight, whole.mean[whole.outside], cross)

    def products(self, products: Floats) -> Floats:
        """From a target's centred products with every term, those within the levels."""
        sums = _with_reference(products[self._whole.block])
        return products[self._others] - sums @ self._means[:, :-1]

    def thetas(self, inner: Floats, mean: float, products: Floats) -> Floats:
        """Each row of the other terms' `inner` thetas in full, for that target."""
        whole, weights = self._whole, np.zeros((len(inner), len(products)))
        means = _with_reference(products[whole.block]) * self._per_weight
        effects = means - inner[:, 1:] @ self._means[:, :-1].T
        weights[:, whole.block] = ((effects - effects[:, -1:]) * self._is_seen)[:, :-1]
        weights[:, self._others] = inner[:, 1:]
        return np.column_stack([mean - weights @ whole.mean[:-1], weights])

    def kept(self, inner: Mask) -> Mask:
        return np.insert(inner, self._whole.block.start, self._is_seen[:-1])


def _with_reference(sums: Floats) -> Floats:
    """Centred sums add up to zero."""
    return np.concatenate([sums, -sums.sum(axis=0, keepdims=True)])
