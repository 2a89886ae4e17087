"""The ridge on each group of an automatic design's terms."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.core.moments import Moments
from pricefit.core.ridge import learn_penalties
from pricefit.features.design import Design
from pricefit.features.terms.base import Term

# Where learning starts: each weight is shrunk as if by this many rows with no effect.
USUAL = 10.0
USUAL_FOR_PRODUCTS = 1000.0


@dataclass
class GroupPenalties:
    """Remembers what it learned of each group, as designs grow."""

    learned: dict[Hashable, float] = field(default_factory=dict)

    def of(self, design: Design, moments: Moments) -> Floats:
        """The penalty of each term."""
        return np.array([self._of(term) for term in design.terms]) * _units(design, moments)

    def learn(self, design: Design, moments: Moments, rounds: int) -> Floats:
        """Returns the theta that the last round learned from."""
        groups: dict[Hashable, int] = {}
        of_term = np.array([groups.setdefault(_key(term), len(groups)) for term in design.terms])
        firsts = [design.terms[at] for at in np.unique(of_term, return_index=True)[1]]
        kinds = [f"{term.part} {term.kind}" for term in firsts]
        families = np.unique(kinds, return_inverse=True)[1]
        start = np.array([self._of(term) for term in firsts])
        units = _units(design, moments)
        found, theta = learn_penalties(moments, units, of_term, families, start, rounds)
        self.learned |= dict(zip(groups, found.tolist(), strict=True))
        return theta

    def _of(self, term: Term) -> float:
        return self.learned.get(
            _key(term), USUAL_FOR_PRODUCTS if term.part == "products" else USUAL
        )


def _key(term: Term) -> Hashable:
    return term.kind, term.part, term.group


def _units(design: Design, moments: Moments) -> Floats:
    """Powers of the raw numbers may be on any scale; every other term is of order one."""
    sd = moments.sd[:-1]
    return np.where(np.array([term.kind == "powers" for term in design.terms]) & (sd > 0), sd**2, 1)
