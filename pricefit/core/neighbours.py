"""Exact nearest neighbours by a matrix product.

A tree would be quicker in a few dimensions, but not in dozens, nor where each query weighs the
dimensions differently.
"""

from functools import cached_property

import numpy as np

from pricefit.core.arrays import Floats, Ints

# The nearest k lie in the k groups with the least minima, so only those need to be sorted.
GROUP = 16
# Distances are computed this many at a time, which stay in the processor's cache.
BLOCK_CELLS = 1 << 20


class NeighbourIndex:
    """Over `points` (n × d), in single precision."""

    def __init__(self, points: Floats) -> None:
        self._count, self._centre = len(points), points.mean(axis=0)
        centred = (points - self._centre).T
        # ‖q − p‖² = ‖q‖² − 2·q·p + ‖p‖², and the first part does not affect the order.
        self._lines: Floats = np.zeros(
            (len(centred) + 1, -(-self._count // GROUP) * GROUP), np.float32
        )
        self._lines[:-1, : self._count] = -2 * centred
        self._lines[-1] = np.inf
        self._lines[-1, : self._count] = np.vecdot(centred.T, centred.T)

    def nearest(self, queries: Floats, count: int, weights: Floats | None = None) -> Ints:
        """Each query's `count` nearest points, in no order. `weights` scale its squared gaps."""
        centred, ones = queries - self._centre, np.ones((len(queries), 1))
        if weights is None:
            left, lines = np.hstack([centred, ones], dtype=np.float32), self._lines
        else:
            left = np.hstack([centred * weights, weights, ones], dtype=np.float32)
            lines = self._lines_by_dimension
        count, step = min(count, self._count), max(BLOCK_CELLS // lines.shape[1], 16)
        with np.errstate(invalid="ignore"):
            blocks = [
                _least(left[at : at + step] @ lines, count) for at in range(0, len(left), step)
            ]
        return np.concatenate(blocks)

    @cached_property
    def _lines_by_dimension(self) -> Floats:
        padding = np.where(np.isinf(self._lines[-1]), np.inf, 0)
        return np.vstack([self._lines[:-1], self._lines[:-1] ** 2 / 4, padding], dtype=np.float32)


def _least(distances: Floats, count: int) -> Ints:
    rows, groups = len(distances), distances.shape[1] // GROUP
    if groups < 2 * count:
        return distances.argpartition(count - 1)[:, :count]
    best = distances.reshape(rows, GROUP, groups).min(axis=1).argpartition(count)[:, :count]
    members = (best[:, None] + groups * np.arange(GROUP)[:, None]).reshape(rows, -1)
    row = np.arange(rows)[:, None]
    return members[row, distances[row, members].argpartition(count)[:, :count]]
