import numpy as np
import pytest
from scipy.spatial.distance import cdist

from pricefit.core.neighbours import TreeIndex, WeightedIndex


@pytest.mark.parametrize("count", [1, 5, 40, 3001])
def test_they_find_what_scipy_finds_up_to_their_rounding_and_slack(count):
    random = np.random.default_rng(count)
    points, queries = random.normal(size=(count, 4)), random.uniform(-0.2, 0.2, (50, 4))
    weights = np.array([1, 0.25, 0, 1])
    distances = cdist(queries, points, w=weights)
    found = WeightedIndex(points, 4).nearest(queries, np.tile(weights, (50, 1)), 8)
    ours = np.sort(np.take_along_axis(distances, found, 1))
    assert ours == pytest.approx(np.sort(distances)[:, :8], abs=0.01)

    distances = cdist(queries, points)
    ours = np.take_along_axis(distances, TreeIndex(points).nearest(queries, 8), 1)
    assert (ours <= 2 * np.sort(distances)[:, :8]).all()


def test_ties_fall_the_same_way_alone_as_in_a_batch():
    random = np.random.default_rng(0)
    points = random.integers(3, size=(5000, 5)) / 7
    index, weights = WeightedIndex(points, 32), random.random((200, 5)).round()
    together = index.nearest(points[:200], weights, 20)
    alone = [index.nearest(points[[at]], weights[[at]], 20)[0] for at in range(200)]
    assert (together == alone).all()
