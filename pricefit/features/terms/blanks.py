"""Whether a value is blank or a placeholder, so that the one filled in is harmless.

The terms are named `size=(blank)` and `year=0`.
"""

from typing import Literal

import numpy as np

from pricefit.core.arrays import Floats, as_column
from pricefit.features.columns import spell
from pricefit.features.feature_set import FeatureSet
from pricefit.features.scores import Scaler
from pricefit.features.terms.base import Encoder, Term, TermKind, Values


class Blanks(TermKind):
    kind: Literal["blanks"] = "blanks"

    def encoder(self, features: FeatureSet, scaler: Scaler, first: int) -> Encoder:
        numeric = features.numeric
        cases = [(at, np.nan) for at, each in enumerate(numeric) if each.has_blanks]
        blanks = len(cases)
        cases += features.placeholders
        sources = np.array([at for at, _ in cases], np.intp)
        placeholders = as_column([value for _, value in features.placeholders])
        terms = []
        for at, value in cases:
            name, label = numeric[at].name, "(blank)" if np.isnan(value) else spell(None, value)
            terms.append(Term(f"{name}={label}", (name,), self.kind, group=name))

        def encode(values: Values) -> Floats:
            cells = values.rows.numeric[sources]
            found = np.isnan(cells)
            if len(placeholders):
                found[blanks:] = cells[blanks:] == placeholders
            return found.astype(float)

        return Encoder(terms, encode)
