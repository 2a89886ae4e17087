"""A typed column, and its format: learned in training, stored with the model, used in requests."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, Literal

from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from pricefit.errors import InvalidInputError, Notice
from pricefit.options.reading import DateOrder, DecimalMark, ReadOptions

if TYPE_CHECKING:
    from pricefit.tables.cells import Cell, Cells


class _Format(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


def _optional(default: Any, description: str) -> Any:
    return Field(default, description=description, exclude_if=lambda v: v == default)


class _NumericFormat(_Format):
    blank_words: tuple[str, ...] = _optional(
        (),
        "Unreadable cells that became blanks, without their digits. `*` stands for any, and "
        "`(unit)` for an amount in another unit.",
    )


class NumberFormat(_NumericFormat):
    type: Literal["number"] = "number"
    decimal: DecimalMark | None = Field(default=None, description="Null if the file showed none.")
    unit: str | None = Field(default=None, max_length=200, description="Such as `$` or `km`.")
    yes_no: bool = _optional(False, "Whether it holds only 0 and 1, so that `yes` is 1.")
    words: Annotated[tuple[str, ...], Field(max_length=7)] = _optional(
        (), "Words that recur among the numbers, and have terms of their own."
    )


class DateFormat(_NumericFormat):
    type: Literal["date"] = "date"
    order: DateOrder | None = Field(default=None, description="Null if the file showed none.")
    decades: tuple[int, int] | None = _optional(
        None, "The first and last decade of its dates. Placeholders far from them are blanks."
    )


class CategoryFormat(_Format):
    type: Literal["category"] = "category"


Format = Annotated[NumberFormat | DateFormat | CategoryFormat, Field(discriminator="type")]


@dataclass(frozen=True)
class Column:
    name: str
    format: Format
    labels: list[str] = field(default_factory=list)
    """Of a category: the most frequent spelling of each level, sorted by `level_key`."""
    blanks: int = 0
    """Cells with no value, not counting the unreadable ones."""
    unreadable: int = 0
    notices: list[Notice] = field(default_factory=list)
    problem: InvalidInputError | None = None
    """To be raised if the column is used: an ambiguity, or that it has too many labels."""
    too_many_labels: bool = False
    """Free text: `labels` has only its first few values, and the others are read as blanks.

    In training their codes are hashes below -1, so that ids can still be told apart.
    """


Converted = tuple[NDArray[Any], dict[int, str]]
"""A chunk's values, and by position the cells that are neither blank nor readable."""
type Converter = Callable[[Cells], Converted]
"""Converts any chunk of one column. It can be pickled."""

Scan = Literal["kinds", "numbers", "numbers as text", "dates", "levels"]
"""A statistic that a pass over the chunks gathers for a column."""


@dataclass(frozen=True)
class Conventions:
    """What the options and the table as a whole say about how its columns are written."""

    options: ReadOptions
    marks: Collection[DecimalMark]
    """The decimal marks that the first rows show beyond doubt."""
    points_by_custom: bool
    """Whether the files are of a kind that programs write, with decimal points."""
    is_workbook: bool
    learned_marks: Collection[DecimalMark] = ()
    """Those of the training file's columns."""


@dataclass
class ColumnStats:
    """All that a column's type is decided from. The passes fill in `found`, `rows` and `cite`."""

    name: str
    conventions: Conventions
    learned: Format | None
    type: Literal["number", "date", "category"] | None
    """If it is given, and not to be inferred."""
    found: dict[Scan, Any] = field(default_factory=dict)
    rows: int = 0
    cite: Callable[[Cell], str] = str
