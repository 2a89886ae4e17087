"""Why a price is what it is: each feature's effect, which is also what `/effects` draws.

An effect is the feature's own terms, plus the part of its interactions that those terms can
express. What is left of the interactions is a contribution of its own.
"""

import numpy as np
from scipy.special import exprel

from pricefit.core.arrays import Floats, Mask
from pricefit.features.rows import Rows
from pricefit.model.linear import LinearModel

OTHERS = "(interactions)", "(left out)", "(comparables)"


class Explainer:
    def __init__(self, line: LinearModel) -> None:
        self._line, design = line, line.design
        self.names = [*design.factors, *OTHERS]
        self._means = np.array(line.term_means) @ line.effect_weights
        # A factor is one feature, or the two coordinates.
        self._members = np.array([(at[0], at[-1]) for at in design.factors.values()])
        self.baseline = float(np.exp(line.typical)) if line.log_target else line.typical

    def explain(
        self, rows: Rows, known: Mask, estimates: Floats, corrections: Floats | None
    ) -> Floats:
        """The amounts (rows × names) that add to the baseline; NaN where one does not apply."""
        line = self._line
        missing = ~known[self._members].all(axis=1).T
        effects = line.design.times(rows, line.effect_weights) - self._means
        effects[missing] = 0
        rest = estimates - line.typical - effects.sum(axis=1)
        effects[missing] = np.nan
        incomplete = (~known[line.needed]).any(axis=0)
        amounts = np.column_stack(
            [
                effects,
                np.where(~incomplete & bool(line.main_effects), rest, np.nan),
                np.where(incomplete, rest, np.nan),
                np.full(len(rest), np.nan) if corrections is None else corrections,
            ]
        )
        if line.log_target:
            # Each amount gets the share of the price's rise that it has of the log's.
            amounts *= self.baseline * exprel(np.nansum(amounts, axis=1, keepdims=True))
        return amounts
