"""Nearest neighbours. A tie falls the same way for a query alone as in any batch."""

import numpy as np

from pricefit.core.arrays import Floats, Ints

# The tree may stop once no point left can be nearer than half the distance of those found, which is
# several times quicker and about as accurate. Past this many points, near ones abound, so it stops
# sooner still.
MANY_POINTS = 20_000
LEAF_POINTS = 32
# The nearest k lie in the k groups with the least minima, so only those need to be sorted.
GROUP = 16
# Distances are computed this many at a time, which stay in the processor's cache.
BLOCK_CELLS = 1 << 20
EXACT = 1 << 24


class TreeIndex:
    """Over `points` (n × d), for queries that weigh all dimensions alike."""

    def __init__(self, points: Floats, *, roughly: bool = False) -> None:
        from scipy.spatial import cKDTree  # slow to import

        self._tree = cKDTree(points, LEAF_POINTS, compact_nodes=True, balanced_tree=False)
        self._slack = max(len(points) / MANY_POINTS, 1) ** 0.5 * (3 if roughly else 1)

    def nearest(self, queries: Floats, count: int) -> Ints:
        """Each query's `count` nearest points, or nearly so."""
        found = self._tree.query(queries, min(count, self._tree.n), eps=self._slack)[1]
        return found.reshape(len(queries), -1)


class WeightedIndex:
    """Over `points` (n × d), for queries that each weigh the dimensions in their own way.

    It is a matrix product. Weights are rounded up to so many `steps`, and coordinates to whole
    numbers so small that single precision multiplies them exactly.
    """

    def __init__(self, points: Floats, steps: int) -> None:
        self._count, self._centre, self._steps = len(points), points.mean(axis=0), steps
        self._radius = np.linalg.norm(points - self._centre, axis=1).max() or 1.0
        # No partial sum exceeds 3·steps·radius², and rounding lengthens a point only a little.
        self._length = (EXACT / 4 / steps) ** 0.5
        rounded = self._rounded(points).T
        # (q − p)² = q² − 2·q·p + p², and the first part does not affect the order.
        self._lines = np.vstack([-2 * rounded, rounded**2], dtype=np.float32)

    def nearest(self, queries: Floats, weights: Floats, count: int) -> Ints:
        """Each query's `count` nearest points. `weights`, from 0 to 1, scale its squared gaps."""
        weights = np.ceil(weights * self._steps)
        left = np.hstack([self._rounded(queries) * weights, weights], dtype=np.float32)
        step = max(BLOCK_CELLS // self._count, 16)
        blocks = (left[at : at + step] @ self._lines for at in range(0, len(left), step))
        return np.concatenate([_least(block, min(count, self._count)) for block in blocks])

    def _rounded(self, points: Floats) -> Floats:
        centred = points - self._centre
        lengths = np.sqrt(np.vecdot(centred, centred))[:, None]
        return np.rint(centred * (self._length / np.maximum(lengths, self._radius)))


def _least(distances: Floats, count: int) -> Ints:
    rows, size = distances.shape
    if (groups := size // GROUP) < 2 * count:
        return distances.argpartition(count - 1)[:, :count]
    minima = distances[:, : GROUP * groups].reshape(rows, GROUP, groups).min(axis=1)
    best = minima.argpartition(count)[:, :count]
    members = (best[:, None] + groups * np.arange(GROUP)[:, None]).reshape(rows, -1)
    members = np.hstack([members, np.tile(np.arange(GROUP * groups, size), (rows, 1))])
    row = np.arange(rows)[:, None]
    return members[row, distances[row, members].argpartition(count)[:, :count]]
