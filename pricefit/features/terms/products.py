"""The product of two scores: `score(size)*score(age)`."""

from typing import Literal, Self

import numpy as np

from pricefit.features.feature_set import FeatureSet
from pricefit.features.scores import Scaler
from pricefit.features.terms.base import Encoder, Part, Term, TermKind


class Products(TermKind):
    kind: Literal["products"] = "products"
    pairs: tuple[tuple[str, str], ...]

    def only(self, parts: set[Part]) -> Self:
        return self if "products" in parts else type(self)(pairs=())

    def encoder(self, features: FeatureSet, scaler: Scaler, first: int) -> Encoder:
        at = [[scaler.position[name] for name in pair] for pair in self.pairs]
        left, right = np.array(at, dtype=np.intp).reshape(-1, 2).T
        terms = [
            Term("score({})*score({})".format(*pair), pair, self.kind, "products", pair)
            for pair in self.pairs
        ]
        return Encoder(terms, lambda x: x.scores.take(left, axis=0) * x.scores.take(right, axis=0))
