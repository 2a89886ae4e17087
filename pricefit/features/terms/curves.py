"""A ramp from 0 to 1 between each pair of knots, so a curve is flat outside: `size[80..95]`."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Literal, Self

import numpy as np

from pricefit.core.arrays import Floats, as_column
from pricefit.features.columns import spell
from pricefit.features.feature_set import FeatureSet
from pricefit.features.scores import Scaler, quantile_knots
from pricefit.features.terms.base import Encoder, Knots, Part, Term, TermKind, Values


class Curves(TermKind):
    kind: Literal["curves"] = "curves"
    knots: dict[str, Knots]

    @classmethod
    def learn(cls, ordered: Mapping[str, Floats], pieces: Mapping[str, int]) -> Self:
        """From each feature's sorted values, and how many pieces its curve may have."""
        knots = {name: quantile_knots(ordered[name], n, tails=n > 4) for name, n in pieces.items()}
        return cls(knots={name: at for name, at in knots.items() if len(at) > 2})

    def only(self, parts: set[Part]) -> Self:
        return self if "curves" in parts else type(self)(knots={})

    def encoder(self, features: FeatureSet, scaler: Scaler, first: int) -> Encoder:
        ramps = [
            (features.numeric[features.position[name]], *ends)
            for name, knots in self.knots.items()
            for ends in pairwise(knots)
        ]
        sources = np.array([features.position[each.name] for each, _, _ in ramps], dtype=np.intp)
        starts = as_column([start for _, start, _ in ramps])
        lengths = as_column([end - start for _, start, end in ramps])
        terms = []
        for each, start, end in ramps:
            name = f"{each.name}[{spell(each, start)}..{spell(each, end)}]"
            terms.append(Term(name, (each.name,), self.kind, "curves", each.name))

        def encode(values: Values) -> Floats:
            shares = values.filled.take(sources, axis=0)
            shares -= starts
            shares /= lengths
            return np.minimum(np.maximum(shares, 0, out=shares), 1, out=shares)

        bounds = {name: (knots[0], knots[-1]) for name, knots in self.knots.items()}
        return Encoder(terms, encode, knots=self.knots, bounds=bounds)
