"""How hard each group of an automatic design's terms is shrunk."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.core.moments import Moments
from pricefit.core.ridge import learn_strengths
from pricefit.features.design import Design
from pricefit.features.terms import Term

# Where learning starts: an effect is worth this many rows of evidence.
USUAL = 10.0
USUAL_FOR_PRODUCTS = 1000.0


@dataclass
class Strengths:
    """Remembers what it learned of each group, as designs grow."""

    learned: dict[Hashable, float] = field(default_factory=dict)

    def of(self, design: Design, moments: Moments) -> Floats:
        """The strength of each term."""
        return np.array([self._of(term) for term in design.terms]) * _units(design, moments)

    def learn(self, design: Design, moments: Moments, rounds: int) -> Floats:
        units = _units(design, moments)
        groups: dict[Hashable, int] = {}
        of_term = [groups.setdefault((t.part, t.group), len(groups)) for t in design.terms]
        firsts = [design.terms[at] for at in np.unique(of_term, return_index=True)[1]]
        # Dense and sparse terms of the line are on different scales, and so different families.
        kinds = [f"{term.part} {type(term.group).__name__}" for term in firsts]
        families = np.unique(kinds, return_inverse=True)[1]
        start = np.array([self._of(term) for term in firsts])
        found = learn_strengths(moments, units, np.array(of_term), families, start, rounds)
        self.learned |= dict(zip(groups, found.tolist(), strict=True))
        return self.of(design, moments)

    def _of(self, term: Term) -> float:
        usual = USUAL_FOR_PRODUCTS if term.part == "products" else USUAL
        return self.learned.get((term.part, term.group), usual)


def _units(design: Design, moments: Moments) -> Floats:
    """Powers of the raw numbers come first, on any scale; every other term is of order one."""
    units = np.ones(len(design.terms))
    powers = len(design.numbers) * design.degree + len(design.dates) * bool(design.degree)
    units[:powers] = np.where(moments.sd[:powers] > 0, moments.sd[:powers] ** 2, 1)
    return units
