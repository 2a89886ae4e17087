"""Each score itself: `score(size)`."""

from typing import Literal

from pricefit.features.feature_set import FeatureSet
from pricefit.features.scores import Scaler
from pricefit.features.terms.base import Encoder, Term, TermKind


class Slopes(TermKind):
    kind: Literal["slopes"] = "slopes"

    def encoder(self, features: FeatureSet, scaler: Scaler, first: int) -> Encoder:
        terms = [Term(f"score({name})", (name,), self.kind, group=name) for name in scaler.position]
        return Encoder(terms, lambda values: values.scores, bounds=scaler.bounds)
