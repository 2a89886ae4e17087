"""The design: which terms a set of features makes, and their values for any rows."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from pricefit.core.arrays import Floats, Ints, Mask
from pricefit.core.matrix import NO_BLOCK, Matrix
from pricefit.errors import InvalidInputError
from pricefit.features.columns import Feature
from pricefit.features.feature_set import FeatureSet
from pricefit.features.rows import Rows
from pricefit.features.scores import Scaler, Score
from pricefit.features.terms import AnyKind
from pricefit.features.terms.base import Encoder, Part, Term, Values

# Moments take 8·terms² bytes for each fold.
MAX_TERMS = 5000
# Rows are encoded in runs of about this many terms, which stay in the processor's cache.
RUN_CELLS = 1 << 19


class Design(FeatureSet):
    """The terms of each of `kinds` in turn. Dense kinds come first; a sparse one may be last."""

    def __init__(
        self, features: Sequence[Feature], kinds: Iterable[AnyKind], scores: Iterable[Score] = ()
    ) -> None:
        super().__init__(features)
        self.kinds, self.scores = tuple(kinds), tuple(scores)
        self.scaler = Scaler(self.scores, self.position)
        self.terms: list[Term] = []
        self._encoders: list[Encoder] = []
        for kind in self.kinds:
            if self._encoders and self._encoders[-1].slots:
                raise ValueError("sparse terms must come last")
            encoder = kind.encoder(self, self.scaler, len(self.terms))
            if encoder.terms:
                self._encoders.append(encoder)
                self.terms += encoder.terms
        if len(self.terms) > MAX_TERMS:
            raise InvalidInputError(
                "too_many_terms",
                f"The features make {len(self.terms):,} terms and the limit is {MAX_TERMS:,}. "
                "Leave columns out with exclude=, raise min_level_rows= or lower degree=.",
            )
        self.block = self._encoders[-1].block if self._encoders else NO_BLOCK
        self.run_rows = max(RUN_CELLS // (len(self.terms) - len(self.block) + 1), 512)
        self.knots = {name: at for each in self._encoders for name, at in each.knots.items()}

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        return type(self), (self.features, self.kinds, self.scores)

    def only(self, parts: set[Part]) -> Design:
        return Design(self.features, [kind.only(parts) for kind in self.kinds], self.scores)

    def values(self, rows: Rows) -> Values:
        filled = self.fill(rows)
        return Values(rows, filled, self.scaler.transform(filled) if self.scores else filled[:0])

    def encode(self, rows: Rows) -> Matrix:
        """The terms of the rows. Those of a feature that was left out are finite but arbitrary."""
        values = self.values(rows)
        dense = [each.dense(values) for each in self._encoders if each.dense]
        slots = self._encoders[-1].slots if self._encoders else None
        index, value = slots(values) if slots else (rows.codes[:0], rows.numeric[:0])
        stacked = dense[0] if len(dense) == 1 else np.concatenate([rows.numeric[:0], *dense])
        return Matrix(stacked, index, value, len(self.terms), self.block)

    def times(self, rows: Rows, weights: Floats | sparse.csr_array) -> Floats:
        """The rows' terms times the weights, in little memory."""
        if len(rows) <= (run := self.run_rows):
            return self.encode(rows).times(weights)
        runs = (rows.take(slice(start, start + run)) for start in range(0, len(rows), run))
        return np.concatenate([self.encode(each).times(weights) for each in runs])

    def in_file_units(self, theta: Floats) -> Floats:
        """Theta (1 + terms × any) as it applies to the values in the file."""
        for encoder in self._encoders:
            theta = encoder.uncentre(theta)
        return theta

    def features_in(self, terms: Mask) -> Mask:
        """The features that any of these terms is made from."""
        return self.shares.T @ terms > 0

    def terms_made_from(self, features: Mask) -> Mask:
        """The terms that need no feature but these."""
        return self.shares @ ~features == 0

    @cached_property
    def shares(self) -> sparse.csr_array:
        """Each term split equally among its features (terms × features)."""
        counts = np.array([len(term.sources) for term in self.terms], np.intp)
        columns = [self.position[name] for term in self.terms for name in term.sources]
        parts = (np.repeat(1 / counts, counts), columns, np.append(0, counts.cumsum()))
        return sparse.csr_array(parts, shape=(len(self.terms), len(self.features)))

    @cached_property
    def factor_shares(self) -> sparse.csr_array:
        """Each term split among the factors (terms × factors)."""
        return self.shares @ sparse.eye_array(len(self.factors), format="csr")[self.factor_of]

    @cached_property
    def own_terms(self) -> Mask:
        """The terms of one factor alone; the others are interactions."""
        return np.diff(self.factor_shares.indptr) == 1

    @cached_property
    def signs(self) -> Ints:
        """By term, the sign that its feature's direction allows its weight; 0 for either."""
        rising = [term.kind in ("powers", "slopes", "curves", "steps") for term in self.terms]
        return (self.shares @ self.directions * rising).astype(int)

    @cached_property
    def bounds(self) -> Floats:
        """The lowest and highest values (2 × numeric features × 1) that any term tells apart."""
        ends = [
            [end for each in self._encoders for end in each.bounds.get(feature.name, ())]
            for feature in self.numeric
        ]
        bounds = [(min(each, default=-np.inf), max(each, default=np.inf)) for each in ends]
        return np.reshape(bounds, (-1, 2)).T[..., None]

    @cached_property
    def term_names(self) -> list[str]:
        """Unique, even if a column is itself called `size^2`."""
        names: dict[str, None] = {}
        for name in (term.name for term in self.terms):
            while name in names:
                name += "'"
            names[name] = None
        return list(names)
