"""A typed column, and the rule that gives its values."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.typing import NDArray

from pricefit.errors import InvalidInputError, Notice
from pricefit.tables.cells import Cells
from pricefit.tables.formats import Format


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
    """Free text: `labels` has only its first few values, and the others are read as blanks."""


class Values(NamedTuple):
    values: NDArray[Any]
    unreadable: dict[int, str]


Rule = Callable[[Cells], Values]
"""Reads any part of a column. It can be pickled."""


class Typed(NamedTuple):
    column: Column
    rule: Rule
