"""An indicator for each level but the reference and those in an order: `city=Austin`."""

from typing import Literal

import numpy as np

from pricefit.core.arrays import Floats, Ints
from pricefit.features.feature_set import FeatureSet
from pricefit.features.scores import Scaler
from pricefit.features.terms.base import Encoder, Term, TermKind, Values


class Levels(TermKind):
    kind: Literal["levels"] = "levels"

    def encoder(self, features: FeatureSet, scaler: Scaler, first: int) -> Encoder:
        terms: list[Term] = []
        offsets = np.empty((len(features.categories), 1), np.int32)
        first_codes = np.empty_like(offsets)
        for at, category in enumerate(features.categories):
            first_codes[at] = start = category.ordered or int(category.has_reference)
            offsets[at] = first + len(terms) - start
            terms += [
                Term(f"{category.name}={level}", (category.name,), self.kind)
                for level in category.level_names[start:]
            ]
        if any(category.phrases for category in features.categories):
            raise ValueError("phrases need grids")

        def encode(values: Values) -> tuple[Ints, Floats]:
            has_term = values.rows.codes >= first_codes
            return (values.rows.codes + offsets) * has_term, has_term.astype(float)

        return Encoder(terms, slots=encode)
