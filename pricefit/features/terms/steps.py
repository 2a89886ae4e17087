"""For levels in a given order, whether a row is at or above each: `quality>=good`."""

from typing import Literal

import numpy as np

from pricefit.core.arrays import Floats, as_column
from pricefit.features.feature_set import FeatureSet
from pricefit.features.scores import Scaler
from pricefit.features.terms.base import Encoder, Term, TermKind, Values


class Steps(TermKind):
    kind: Literal["steps"] = "steps"

    def encoder(self, features: FeatureSet, scaler: Scaler, first: int) -> Encoder:
        steps = [
            (category, line, rank)
            for category, line in zip(features.categories, features.level_codes, strict=True)
            for rank in range(1, category.ordered)
        ]
        lines = np.array([line for _, line, _ in steps], np.intp)
        ranks = as_column([rank for _, _, rank in steps])
        ends = as_column([category.ordered for category, _, _ in steps])
        terms = [
            Term(f"{x.name}>={x.level_names[rank]}", (x.name,), self.kind, group=x.name)
            for x, _, rank in steps
        ]

        def encode(values: Values) -> Floats:
            codes = values.rows.codes[lines]
            return ((ranks <= codes) & (codes < ends)).astype(float)

        return Encoder(terms, encode)
