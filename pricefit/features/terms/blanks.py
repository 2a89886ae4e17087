"""Whether a number or date is blank, so that the value filled in is harmless: `size=(blank)`.

A word that recurs among the numbers has a term of its own, `age=new`; so has a placeholder,
`year=0`.
"""

from typing import Literal

import numpy as np

from pricefit.core.arrays import Floats, as_column
from pricefit.features.columns import spell
from pricefit.features.feature_set import FeatureSet
from pricefit.features.scores import Scaler
from pricefit.features.terms.base import Encoder, Term, TermKind, Values
from pricefit.tables import word_codes


class Blanks(TermKind):
    kind: Literal["blanks"] = "blanks"

    def encoder(self, features: FeatureSet, scaler: Scaler, first: int) -> Encoder:
        # Each blank's feature, its label, and its code in `word_codes`.
        blanks = [(each.name, "(blank)", 0) for each in features.numeric if each.has_blanks]
        for number in features.numbers:
            blanks += [(number.name, number.format.words[c - 1], c) for c in number.word_terms]
        codes = np.array([code for _, _, code in blanks])[:, None]
        has_words = codes.any()
        placeholders = as_column([value for _, value in features.placeholders])
        labels = [(name, label) for name, label, _ in blanks] + [
            (features.numeric[at].name, spell(None, value)) for at, value in features.placeholders
        ]
        sources = np.array([features.position[name] for name, _ in labels], np.intp)
        count = len(blanks)

        def encode(values: Values) -> Floats:
            cells = values.rows.numeric[sources]
            found = np.isnan(cells)
            if has_words:
                found[:count] &= word_codes(cells[:count]) == codes
            if len(placeholders):
                found[count:] = cells[count:] == placeholders
            return found.astype(float)

        terms = [Term(f"{name}={label}", (name,), self.kind, group=name) for name, label in labels]
        return Encoder(terms, encode)
