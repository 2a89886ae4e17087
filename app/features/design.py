"""The design: which terms a set of features makes, and their values for any rows."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from app.core.arrays import Floats, Mask
from app.core.matrix import Matrix
from app.errors import InvalidInputError
from app.features.kinds import Category, Date, Feature, Number
from app.features.rows import Rows
from app.features.terms import Blanks, Levels, Powers, per_feature

MAX_DEGREE = 10
# Moments take 8·terms² bytes for each fold.
MAX_TERMS = 5000


class Design:
    """`features` are numbers, then dates, then categories: the order of `Rows`."""

    def __init__(self, features: Sequence[Feature], degree: int = 1) -> None:
        self.degree = degree
        self.numbers = [feature for feature in features if isinstance(feature, Number)]
        self.dates = [feature for feature in features if isinstance(feature, Date)]
        self.categories = [feature for feature in features if isinstance(feature, Category)]
        self.measures: list[Number | Date] = [*self.numbers, *self.dates]
        self.features: list[Feature] = [*self.measures, *self.categories]

        self._means = per_feature([measure.mean for measure in self.measures])
        self._powers = Powers(self.numbers, self.dates, degree)
        self._blanks = Blanks(self.measures)
        dense = self._powers.terms + self._blanks.terms
        self._levels = Levels(self.categories, len(dense))
        self.terms = dense + self._levels.terms
        if len(self.terms) > MAX_TERMS:
            raise InvalidInputError(
                "too_many_terms",
                f"The features make {len(self.terms):,} terms and the limit is {MAX_TERMS:,}. "
                "Leave columns out with exclude=, raise min_level_rows= or lower degree=.",
            )

    def encode(self, rows: Rows) -> Matrix:
        """The terms of the rows. Those of a feature that was left out are finite, and no more."""
        present = np.isfinite(rows.measures)
        filled = rows.measures if present.all() else np.where(present, rows.measures, self._means)
        dense = self._powers.encode(filled)
        if self._blanks.terms:
            dense = np.concatenate([dense, self._blanks.encode(rows.measures)])
        if not self.categories:
            return Matrix(dense, rows.codes, dense[:0], len(self.terms))
        return Matrix(dense, *self._levels.encode(rows.codes), len(self.terms))

    def in_file_units(self, theta: Floats) -> Floats:
        """Theta (1 + terms × any) as it applies to the values in the file."""
        return self._powers.uncentre(theta)

    def without(self, names: Collection[str]) -> tuple["Design", Mask]:
        """The design less some features, and which of these terms it keeps."""
        staying = np.array([feature.name not in names for feature in self.features])
        features = [feature for feature in self.features if feature.name not in names]
        return Design(features, self.degree), self.terms_made_from(staying)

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
        for name, _ in self.terms:
            while name in names:
                name += "'"
            names[name] = None
        return list(names)
