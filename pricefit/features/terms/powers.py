"""Each number and its powers, then each date as a trend: `size`, `size^2`, `sold`."""

from math import comb
from typing import Literal

import numpy as np
from pydantic import Field

from pricefit.core.arrays import Floats, as_column
from pricefit.features.feature_set import FeatureSet
from pricefit.features.scores import Scaler
from pricefit.features.terms.base import Encoder, Term, TermKind, Values
from pricefit.options.training import MAX_DEGREE


class Powers(TermKind):
    kind: Literal["powers"] = "powers"
    degree: int = Field(ge=1, le=MAX_DEGREE)

    def encoder(self, features: FeatureSet, scaler: Scaler, first: int) -> Encoder:
        degree, numbers = self.degree, len(features.numbers)
        centres = as_column([feature.centre for feature in features.numeric])
        degrees = [degree] * numbers + [1] * len(features.dates)
        terms = [
            Term(name if power == 1 else f"{name}^{power}", (name,), self.kind, group=(name, power))
            for name, highest in zip((each.name for each in features.numeric), degrees, strict=True)
            for power in range(1, highest + 1)
        ]

        def encode(values: Values) -> Floats:
            centred = values.filled - centres
            if degree == 1:
                return centred
            powers = np.repeat(centred[:numbers, None], degree, axis=1).cumprod(axis=1)
            return np.vstack([powers.reshape(-1, centred.shape[1]), centred[numbers:]])

        def uncentre(theta: Floats) -> Floats:
            """(x − c)ᵏ expands binomially, in extended precision as its parts nearly cancel."""
            centred = theta.astype(np.longdouble)
            raw, before = centred.copy(), first
            for centre, highest in zip(centres[:, 0], degrees, strict=True):
                for power in range(1, highest + 1):
                    for lower in range(power):
                        share = comb(power, lower) * np.longdouble(-centre) ** (power - lower)
                        raw[before + lower if lower else 0] += share * centred[before + power]
                before += highest
            return raw.astype(float)

        bounds = {feature.name: (-np.inf, np.inf) for feature in features.numeric}
        return Encoder(terms, encode, bounds=bounds, uncentre=uncentre)
