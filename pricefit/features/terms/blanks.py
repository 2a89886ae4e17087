"""Whether a number or date is blank, so that the value filled in is harmless: `size=(blank)`."""

from typing import Literal

import numpy as np

from pricefit.features.feature_set import FeatureSet
from pricefit.features.scores import Scaler
from pricefit.features.terms.base import Encoder, Term, TermKind


class Blanks(TermKind):
    kind: Literal["blanks"] = "blanks"

    def encoder(self, features: FeatureSet, scaler: Scaler, first: int) -> Encoder:
        names = [feature.name for feature in features.numeric if feature.has_blanks]
        at = np.array([features.position[name] for name in names], np.intp)
        terms = [Term(f"{name}=(blank)", (name,), self.kind, group=name) for name in names]
        return Encoder(terms, lambda values: np.isnan(values.rows.numeric[at]).astype(float))
