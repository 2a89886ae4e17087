"""What the automatic search learned about the shape of a design, as data."""

from itertools import pairwise
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveFloat

from pricefit.features.kinds import Frozen

# The parts of a design, in the order in which each must earn its place.
Part = Literal["line", "curves", "words", "season", "location", "products", "interactions"]


def _rising(knots: tuple[float, ...]) -> tuple[float, ...]:
    if any(low >= high for low, high in pairwise(knots)):
        raise ValueError("knots must rise")
    return knots


Knots = Annotated[tuple[float, ...], Field(min_length=2), AfterValidator(_rising)]


class Score(Frozen):
    """A measure held between `low` and `high`, warped to lessen its skew, and standardised."""

    feature: str
    low: float
    high: float
    warp: Literal["none", "sqrt", "log"]
    mean: float
    sd: PositiveFloat


class Curve(Frozen):
    """A ramp between each pair of knots, so the curve is flat beyond the outer ones."""

    feature: str
    knots: Knots


class LevelAxis(Frozen):
    """A cell for each level of a category, each run of so many leading words, or each word."""

    feature: str
    of: Literal["level", "words", 1, 2, 3] = "level"


class KnotAxis(Frozen):
    """A cell at each knot; a value is shared between the two around it."""

    feature: str
    knots: Knots
    day_of_year: bool = False


class Grid(Frozen):
    """A term for each of the `cells` (row-major) that the axes span, perhaps `times` a score."""

    part: Part
    axes: tuple[LevelAxis | KnotAxis, ...] = Field(min_length=1, max_length=2)
    times: str | None = None
    cells: tuple[NonNegativeInt, ...] = ()


class Shapes(Frozen):
    """With `straight`, each score is a term itself; it is otherwise only for interactions."""

    scores: tuple[Score, ...]
    straight: bool = True
    curves: tuple[Curve, ...] = ()
    products: tuple[tuple[str, str], ...] = ()
    grids: tuple[Grid, ...] = ()

    def only(self, parts: set[Part]) -> Shapes:
        return Shapes(
            scores=self.scores,
            straight=self.straight,
            curves=self.curves if "curves" in parts else (),
            products=self.products if "products" in parts else (),
            grids=tuple(grid for grid in self.grids if grid.part in parts),
        )

    def plus(self, grids: list[Grid]) -> Shapes:
        return self.model_copy(update={"grids": (*self.grids, *grids)})
