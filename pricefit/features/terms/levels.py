"""An indicator for each level but the reference and those in an order: `city=Austin`."""

from typing import Literal

import numpy as np

from pricefit.core.arrays import Floats, Ints
from pricefit.core.matrix import NO_BLOCK
from pricefit.features.feature_set import FeatureSet
from pricefit.features.scores import Scaler
from pricefit.features.terms.base import Encoder, Term, TermKind, Values

# The largest category is eliminated from the fit if it has this many terms.
BLOCK_TERMS = 200


class Levels(TermKind):
    kind: Literal["levels"] = "levels"

    def encoder(self, features: FeatureSet, scaler: Scaler, first: int) -> Encoder:
        terms: list[Term] = []
        blocks = []
        offsets = np.empty((len(features.categories), 1), np.int32)
        first_codes = np.empty_like(offsets)
        for at, category in enumerate(features.categories):
            first_codes[at] = start = category.ordered or int(category.has_reference)
            offsets[at] = first + len(terms) - start
            blocks.append(range(first + len(terms), offsets[at, 0] + len(category.level_names)))
            terms += [
                Term(f"{category.name}={level}", (category.name,), self.kind)
                for level in category.level_names[start:]
            ]
        if any(category.phrases for category in features.categories):
            raise ValueError("phrases need grids")

        def encode(values: Values) -> tuple[Ints, Floats]:
            has_term = values.rows.codes >= first_codes
            return (values.rows.codes + offsets) * has_term, has_term.astype(float)

        block = max((x for x in blocks if len(x) >= BLOCK_TERMS), key=len, default=NO_BLOCK)
        return Encoder(terms, slots=encode, block=block)
