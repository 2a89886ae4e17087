"""How alike two items are: the dimensions in which they are compared, and the nearest sales."""

from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from pricefit.core.arrays import Floats, Ints, Mask, as_column
from pricefit.core.kernel import SAME, Metric, Pairs
from pricefit.core.neighbours import TreeIndex, WeightedIndex
from pricefit.features.columns import LEADING_WORDS
from pricefit.features.design import Design
from pricefit.features.rows import NO_LEVEL, Rows
from pricefit.features.terms.base import Knots
from pricefit.features.terms.grids import Interpolator, KnotAxis
from pricefit.frozen import Frozen

NEIGHBOURS = 32
# In standard deviations: the gap to a value that is not known.
UNKNOWN_GAP = 0.7
CODE_DIMENSIONS = 4
# The search ignores dimensions that add less than this to a typical distance.
NEGLIGIBLE = 0.05
DECISIVE = 1.0
LARGEST = 1e15
Scale = Annotated[float, Field(gt=0, le=1e30)]


class Dimensions(Frozen):
    """Numeric features are compared by their position among `knots`. Categories are compared by
    their effects, and by whether their levels and first words agree. Last comes the estimate.

    `unit` is the typical error, in which effects and estimates are measured.
    """

    knots: dict[str, Knots]
    categories: tuple[str, ...]
    with_estimate: bool
    unit: float = Field(gt=0)


class Similarity(Frozen):
    """The kernel of `pricefit.core.kernel`. Unless it `corrects`, it only finds sales to show."""

    dimensions: Dimensions
    scales: tuple[Scale, ...]
    shrinkage: Scale
    slope: float = Field(ge=-10, le=10)
    twin_weight: Scale
    corrects: bool

    @cached_property
    def metric(self) -> Metric:
        scales = np.array(self.scales, np.float32)
        return Metric(scales, self.shrinkage, self.slope, self.twin_weight)


class Points(NamedTuple):
    """Rows in those dimensions, one to a line. NaN is a value that is not known."""

    numeric: Floats
    codes: Ints
    estimates: Floats

    def take(self, rows: slice | Ints | Mask) -> Points:
        return Points._make(each[rows] for each in self)


class Space:
    """Places rows in the dimensions. `owners` and `code_owners` are their features."""

    def __init__(self, design: Design, dimensions: Dimensions) -> None:
        self._design, self._dimensions = design, dimensions
        self.unit = dimensions.unit
        axes = [KnotAxis(feature=name, knots=at) for name, at in dimensions.knots.items()]
        self._interpolator = Interpolator(axes, design)
        self._pieces = as_column([len(axis.knots) - 1 for axis in axes])
        self._categories = [design.position[name] for name in dimensions.categories]
        self.owners = [*self._interpolator.sources.tolist(), *self._categories]
        self.code_owners: list[int] = []
        lines: list[int] = []
        for at in self._categories:
            codes = design.code_slices[at - len(design.numeric)]
            lines += (own := range(codes.start, min(codes.stop, codes.start + 1 + LEADING_WORDS)))
            self.code_owners += [at] * len(own)
        self._lines = np.array(lines, np.intp)
        self._levels = design.level_codes[np.array(self._categories, np.intp) - len(design.numeric)]

    def effect_weights(self, theta: Floats) -> Floats:
        """The weights (terms × categories) that give each category's own effect."""
        return (self._design.shares[:, self._categories].toarray() == 1) * theta[1:, None]

    def points(self, rows: Rows, effects: Floats, estimates: Floats) -> Points:
        lower, share = self._interpolator.place(self._design.fill(rows))
        known = np.isfinite(rows.numeric.take(self._interpolator.sources, 0))
        estimates = estimates / self.unit
        numeric = [
            np.where(known, (lower + share) / self._pieces, np.nan).T,
            np.where(rows.codes.take(self._levels, 0).T == NO_LEVEL, np.nan, effects / self.unit),
            estimates[:, None][:, : self._dimensions.with_estimate],
        ]
        codes = np.maximum(rows.codes.take(self._lines, 0), NO_LEVEL).T.copy()
        joined = np.concatenate(numeric, axis=1, dtype=np.float32)
        return Points(np.ascontiguousarray(joined), codes, estimates.astype(np.float32))


class Neighbourhood:
    """Sales as `points`, with the line's `errors` on them in units, searched by `scales`."""

    def __init__(
        self,
        points: Points,
        errors: Floats,
        weights: Floats,
        scales: Floats,
        *,
        roughly: bool = False,
    ) -> None:
        self._points = points
        self._errors, self._weights = errors.astype(np.float32), weights.astype(np.float32)
        self._mean, spread = centre_and_spread(points.numeric)
        self._unknown_gap = UNKNOWN_GAP * spread
        numeric, codes = scales[: len(spread)], scales[len(spread) :]
        self._numeric = np.flatnonzero(
            numeric * spread >= min(NEGLIGIBLE, max(numeric * spread, default=0))
        )
        self._codes = np.flatnonzero(codes >= NEGLIGIBLE)
        self._scales = numeric[self._numeric], codes[self._codes, None]
        self._ones = np.ones(len(scales), np.float32)
        self._sizes = (numeric * spread)[self._numeric]
        self._tree = TreeIndex(self._embed(points), roughly=roughly)

    def pairs(self, points: Points) -> tuple[Ints, Pairs]:
        """Each point's nearest sales. They are found by squared gaps, and weighed by plain ones."""
        at, sales = self._nearest(points), self._points
        numeric = np.abs(sales.numeric.take(at, 0) - points.numeric[:, None])
        differs = sales.codes.take(at, 0) != points.codes[:, None]
        gaps = np.concatenate([numeric, differs], axis=2, dtype=np.float32)
        totals = gaps @ self._ones
        if np.count_nonzero(np.isnan(totals)):
            np.copyto(gaps[..., : numeric.shape[2]], self._unknown_gap, where=np.isnan(numeric))
        twins = totals < SAME
        rises = sales.estimates[at] - points.estimates[:, None]
        return at, Pairs(gaps, self._errors[at], rises, self._weights[at], twins)

    def _nearest(self, points: Points) -> Ints:
        """An unknown value counts as the mean, unless that would decide which sales are found."""
        embedded, unknown = self._embed(points), np.isnan(points.numeric.take(self._numeric, 1))
        if not np.count_nonzero(vague := unknown @ self._sizes > DECISIVE):
            return self._tree.nearest(embedded, NEIGHBOURS)
        weights = np.ones_like(embedded[vague])
        weights[:, : len(self._numeric)] = ~unknown[vague]
        found = self._weighted.nearest(embedded[vague], weights, NEIGHBOURS)
        at = np.empty((len(vague), found.shape[1]), np.intp)
        at[vague] = found
        if not vague.all():
            at[~vague] = self._tree.nearest(embedded[~vague], NEIGHBOURS)
        return at

    @cached_property
    def _weighted(self) -> WeightedIndex:
        return WeightedIndex(self._embed(self._points), 1)

    def _embed(self, points: Points) -> Floats:
        numeric = np.where(np.isnan(points.numeric), self._mean, points.numeric).take(
            self._numeric, 1
        )
        codes = code_vectors(points.codes.take(self._codes, 1)) * self._scales[1]
        # The last dimension is there in case there is no other.
        parts = (
            numeric * self._scales[0],
            codes.reshape(len(numeric), -1),
            np.zeros((len(numeric), 1), np.float32),
        )
        return np.fmax(np.fmin(np.concatenate(parts, axis=1), LARGEST), -LARGEST)


def centre_and_spread(numeric: Floats) -> tuple[Floats, Floats]:
    """Of each column's known values. The spread is 1 where there is none."""
    known = np.isfinite(numeric)
    counts = np.maximum(np.count_nonzero(known, axis=0), 1)
    mean = np.where(known, numeric, 0).sum(axis=0, dtype=float) / counts
    gaps = np.where(known, numeric - mean, 0)
    spread = np.sqrt(np.einsum("nd,nd->d", gaps, gaps) / counts)
    return mean.astype(np.float32), np.where(spread > 1e-6, spread, 1).astype(np.float32)


# Few codes have an axis each; more have directions at random, which are nearly as far apart.
_VECTORS = np.random.RandomState(0).normal(size=(8191, CODE_DIMENSIONS)).astype(np.float32)
_VECTORS[:CODE_DIMENSIONS] = np.eye(CODE_DIMENSIONS)
_VECTORS /= np.sqrt(2 * np.vecdot(_VECTORS, _VECTORS))[:, None]


def code_vectors(codes: Ints) -> Floats:
    """A vector for each code, about 1 from every other. An unknown code is as far from all."""
    return _VECTORS.take(codes, axis=0, mode="wrap") * (codes >= 0)[..., None]
