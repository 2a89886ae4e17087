"""What every kind of term provides."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple, Self, get_args

from pydantic import AfterValidator, Field

from pricefit.core.arrays import Floats, Ints
from pricefit.core.matrix import NO_BLOCK
from pricefit.features.feature_set import FeatureSet
from pricefit.features.rows import Rows
from pricefit.features.scores import Scaler
from pricefit.frozen import Frozen

# The parts of a design, in the order in which the automatic search validates them.
Part = Literal["line", "curves", "words", "season", "location", "products", "interactions"]
PARTS: tuple[Part, ...] = get_args(Part)


def _rising(knots: tuple[float, ...]) -> tuple[float, ...]:
    if any(low >= high for low, high in pairwise(knots)):
        raise ValueError("knots must rise")
    return knots


Knots = Annotated[tuple[float, ...], Field(min_length=2), AfterValidator(_rising)]


class Term(NamedTuple):
    """A column of the design, and the features it is made from.

    In the automatic search, terms of the same `kind`, `part` and `group` share one penalty.
    """

    name: str
    sources: tuple[str, ...]
    kind: str
    part: Part = "line"
    group: Hashable = None


class Values(NamedTuple):
    """What terms are made of: the rows, their numeric values without blanks, and their scores."""

    rows: Rows
    filled: Floats
    scores: Floats


@dataclass(frozen=True, slots=True)
class Encoder:
    """Some terms, and how to compute them: all in `dense` (terms × rows), or else in `slots`.

    Either takes a few array operations however many features there are, which keeps one row
    cheap. `knots` are where a feature's effect bends, and beyond its `bounds` it is flat. The
    `block` is as in `Matrix`.
    """

    terms: list[Term]
    dense: Callable[[Values], Floats] | None = None
    slots: Callable[[Values], tuple[Ints, Floats]] | None = None
    knots: Mapping[str, Knots] = field(default_factory=dict)
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    block: range = NO_BLOCK
    uncentre: Callable[[Floats], Floats] = lambda theta: theta


class TermKind(Frozen):
    """What training learned about one kind of term, as data that is stored with the model."""

    @abstractmethod
    def encoder(self, features: FeatureSet, scaler: Scaler, first: int) -> Encoder:
        """`first` is the position of this kind's first term in the design."""

    def only(self, parts: set[Part]) -> Self:
        """Without the terms of other parts."""
        return self
