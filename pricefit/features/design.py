"""The design: which terms a set of features makes, and their values for any rows."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from pricefit.core.arrays import Floats, Mask
from pricefit.core.matrix import Matrix
from pricefit.errors import InvalidInputError
from pricefit.features.curves import Curves, Standardiser
from pricefit.features.grids import Grids
from pricefit.features.kinds import Category, Date, Feature, Number, code_slices
from pricefit.features.rows import Rows
from pricefit.features.shapes import Shapes
from pricefit.features.terms import Blanks, Levels, Powers, per_feature

# Moments take 8·terms² bytes for each fold.
MAX_TERMS = 5000


class Design:
    """`features` are numbers, then dates, then categories: the order of `Rows`.

    A plain design has powers of the numbers and an indicator for each level. One with `shapes`
    has grids for its levels, and with degree 0 no powers.
    """

    def __init__(
        self, features: Sequence[Feature], degree: int = 1, shapes: Shapes | None = None
    ) -> None:
        self.degree, self.shapes = degree, shapes
        self.numbers = [feature for feature in features if isinstance(feature, Number)]
        self.dates = [feature for feature in features if isinstance(feature, Date)]
        self.categories = [feature for feature in features if isinstance(feature, Category)]
        self.measures: list[Number | Date] = [*self.numbers, *self.dates]
        self.features: list[Feature] = [*self.measures, *self.categories]
        self.code_slices = code_slices(self.categories)
        self.code_count = sum(category.width for category in self.categories)

        self._means = per_feature([measure.mean for measure in self.measures])
        self._last_days = per_feature([date.highest for date in self.dates])
        self._powers = Powers(self.numbers, self.dates, degree)
        self._blanks = Blanks(self.measures)
        self.terms = self._powers.terms + self._blanks.terms
        if shapes is None:
            self._levels = Levels(self.categories, len(self.terms))
            self.terms += self._levels.terms
        else:
            self.scores = Standardiser(shapes.scores, self.measures)
            self._curves = Curves(shapes, self.scores, self.measures)
            self.terms += self._curves.terms
            self._grids = Grids(
                shapes.grids, self.scores, self.measures, self.categories, len(self.terms)
            )
            self.terms += self._grids.terms
        if len(self.terms) > MAX_TERMS:
            raise InvalidInputError(
                "too_many_terms",
                f"The features make {len(self.terms):,} terms and the limit is {MAX_TERMS:,}. "
                "Leave columns out with exclude=, raise min_level_rows= or lower degree=.",
            )

    def encode(self, rows: Rows) -> Matrix:
        """The terms of the rows. Those of a feature that was left out are finite, and no more."""
        filled = self.fill(rows)
        dense = [self._powers.encode(filled)] if self.degree else []
        if self._blanks.terms:
            dense.append(self._blanks.encode(rows.measures))
        if self.shapes:
            scores = self.scores.encode(filled)
            dense += self._curves.encode(filled, scores)
            index, value = self._grids.encode(rows, filled, scores)
        elif self.categories:
            index, value = self._levels.encode(rows.codes)
        else:
            index, value = rows.codes, filled[:0]
        stacked = np.concatenate(dense) if len(dense) > 1 else dense[0]
        return Matrix(stacked, index, value, len(self.terms))

    def fill(self, rows: Rows) -> Floats:
        """The measures with the mean for each gap, and no date past the last one in training.

        Time stands still after that day, because the past says little about the trend to come.
        """
        present = np.isfinite(rows.measures)
        if np.count_nonzero(present) == present.size and not self.dates:
            return rows.measures
        filled = np.where(present, rows.measures, self._means)
        days = filled[len(self.numbers) :]
        np.minimum(days, self._last_days, out=days)
        return filled

    def in_file_units(self, theta: Floats) -> Floats:
        """Theta (1 + terms × any) as it applies to the values in the file."""
        return self._powers.uncentre(theta)

    def features_in(self, terms: Mask) -> Mask:
        """The features that any of these terms is made from."""
        return self.shares.T @ terms > 0

    def terms_made_from(self, features: Mask) -> Mask:
        """The terms that need no feature but these."""
        return self.shares @ ~features == 0

    @cached_property
    def shares(self) -> sparse.csr_array:
        """How much of each term is owed to each feature (terms × features)."""
        position = {feature.name: at for at, feature in enumerate(self.features)}
        counts = np.array([len(term.sources) for term in self.terms])
        columns = [position[name] for term in self.terms for name in term.sources]
        parts = (np.repeat(1 / counts, counts), columns, np.append(0, counts.cumsum()))
        return sparse.csr_array(parts, shape=(len(self.terms), len(self.features)))

    @cached_property
    def term_names(self) -> list[str]:
        """Unique, even if a column is itself called `size^2`."""
        names: dict[str, None] = {}
        for name in (term.name for term in self.terms):
            while name in names:
                name += "'"
            names[name] = None
        return list(names)
