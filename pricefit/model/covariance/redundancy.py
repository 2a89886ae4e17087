"""Features that others determined in training, and quotes in which they no longer agree."""

from collections.abc import Iterator

import numpy as np

from pricefit.core.arrays import Mask
from pricefit.core.moments import Moments
from pricefit.core.rank import find_basis
from pricefit.errors import Notice, listing
from pricefit.features.rows import Rows
from pricefit.model.linear import LinearModel

# In standard deviations of the redundant feature, which leaves room for rounding.
TOLERANCE = 0.01


class Redundancy:
    """For each redundant feature, a combination of terms that was zero in every sale."""

    def __init__(self, line: LinearModel, moments: Moments) -> None:
        self._design = design = line.design
        seen, kept = moments if line.fit_intercept else moments.about_zero(), np.array(line.kept)
        spare = np.flatnonzero(~line.needed & design.features_in(seen.sd > 0))
        # Weights at random make one number of a category's levels.
        mix = np.random.default_rng(0).uniform(1, 2, len(kept)) / np.where(seen.sd, seen.sd, np.inf)
        weights = design.shares[:, spare].toarray() * mix[:, None]
        shared = seen.cross @ weights
        sds = np.sqrt(np.vecdot(weights.T, shared.T) / seen.weight)
        others = seen.select(kept)
        whitener = find_basis(others.correlation()).whitener(others.sd * np.sqrt(others.weight))
        weights[kept] -= whitener @ (whitener.T @ shared[kept])
        self._weights = weights / sds
        self._means = seen.mean @ self._weights
        self._members = design.features_in(np.abs(self._weights) * seen.sd[:, None] > 1e-6).T
        self._notices = []
        for at, members in zip(spare, self._members, strict=True):
            names = [design.features[each].name for each in np.flatnonzero(members & line.needed)]
            message = (
                f"{design.features[at].name} contradicts {listing(names)}, which determined it in "
                "training. The price follows those, and ignores it."
            )
            self._notices.append(Notice("contradicting_features", message))

    def contradictions(self, rows: Rows, known: Mask) -> Iterator[tuple[int, Notice]]:
        if (given := ~(self._members @ ~known)).any():
            gaps = np.abs(self._design.times(rows, self._weights) - self._means).T
            for at, row in np.argwhere(given & (gaps > TOLERANCE)).tolist():
                yield row, self._notices[at]
