"""What a model remembers about each column it uses."""

from datetime import date, timedelta
from functools import cached_property
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from app.features.rows import NO_LEVEL
from app.tables import CategoryFormat, DateFormat, NumberFormat, level_key

EPOCH = date(1970, 1, 1)
Day = Annotated[float, Field(ge=(date.min - EPOCH).days, le=(date.max - EPOCH).days)]


class Frozen(BaseModel):
    """Immutable data that may come from an imported document, and so is checked strictly."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Measure(Frozen):
    """A column of quantities. Terms are built from value − `centre`; blanks take the `mean`.

    Values outside `usual` are warned of.
    """

    name: str
    mean: float
    centre: float
    has_blanks: bool
    usual: tuple[float, float]


class Number(Measure):
    type: Literal["number"] = "number"
    format: NumberFormat
    lowest: float
    highest: float


class Date(Measure):
    """Measured in days since 1970."""

    type: Literal["date"] = "date"
    format: DateFormat
    lowest: Day
    highest: Day


class Category(Frozen):
    """`levels` have an effect of their own, measured from the first. `pooled` ones share one.

    A blank is the level "".
    """

    type: Literal["category"] = "category"
    name: str
    format: CategoryFormat = CategoryFormat()
    levels: tuple[str, ...] = Field(min_length=1)
    pooled: tuple[str, ...] = ()

    def code(self, value: str | int | float | bool | None) -> int:
        return self._codes.get("" if value is None else level_key(value), NO_LEVEL)

    @cached_property
    def _codes(self) -> dict[str, int]:
        pooled = dict.fromkeys(map(level_key, self.pooled), len(self.levels))
        return pooled | {level_key(level): code for code, level in enumerate(self.levels)}

    @property
    def level_names(self) -> list[str]:
        """What to call each code."""
        return [level or "(blank)" for level in self.levels] + ["(other)"] * bool(self.pooled)


Feature = Annotated[Number | Date | Category, Field(discriminator="type")]


def iso_date(days: float) -> str:
    return (EPOCH + timedelta(days=int(days))).isoformat()


def spell(feature: Number | Date | None, value: float) -> str:
    """A value as a message or a `where=` condition would have it."""
    return iso_date(value) if isinstance(feature, Date) else repr(float(value)).removesuffix(".0")
