"""A typed column, and what the reader of each type is given and gives back."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.errors import InvalidInputError, Notice
from app.tables.cells import Cells, Floats, Mask, Tally
from app.tables.formats import DateFormat, Format, NumberFormat
from app.tables.numbers import is_blank, is_spreadsheet_error
from app.tables.sheet import Sheet
from app.tables.wording import counted, quote

_EXAMPLES = 3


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
    """An ambiguity, to be raised if the column is used."""


@dataclass(frozen=True)
class Typed:
    column: Column
    values: NDArray[Any]
    unreadable: dict[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Raw:
    """A column to be read, with the sheet around it."""

    name: str
    cells: Cells
    sheet: Sheet

    def cite(self, row: int) -> str:
        return f"{quote(self.cells.at(row))} in row {self.sheet.row_numbers[row]:,}"


@dataclass(frozen=True)
class Attempt:
    """A column read as numbers or dates, which may yet turn out to be text."""

    raw: Raw
    format: NumberFormat | DateFormat
    values: Floats
    problem: InvalidInputError | None = None
    notices: tuple[Notice, ...] = ()

    def unreadable(self) -> dict[int, str]:
        words = self.raw.cells.words
        if words is None or not len(missing := np.flatnonzero(np.isnan(self.values))):
            return {}
        tally = Tally.of(words.gather(missing))
        bad = ~tally.mask(is_blank)
        texts = [tally.texts[code].strip() for code in tally.codes[bad].tolist()]
        return dict(zip(missing[bad].tolist(), texts, strict=True))

    def typed(self) -> Typed:
        unreadable = self.unreadable()
        notices = list(self.notices)
        if unreadable:
            kind = f"a {self.format.type}"
            if isinstance(self.format, NumberFormat) and self.format.unit:
                kind += f" in {quote(self.format.unit)}"
            message = (
                f"{quote(self.raw.name)}: {counted(len(unreadable), 'cell')} could not be read as "
                f"{kind} and {'is' if len(unreadable) == 1 else 'are'} treated as blank: "
                f"{examples(self.raw, unreadable)}."
            )
            notices.append(Notice("unreadable_cells", message))
        cells = self.raw.cells
        if cells.words is None and cells.numbers is not None:
            missing = cells.numbers.null_count()
        else:
            missing = int(np.count_nonzero(np.isnan(self.values)))
        column = Column(
            self.raw.name,
            self.format,
            blanks=missing - len(unreadable),
            unreadable=len(unreadable),
            notices=notices,
            problem=self.problem,
        )
        return Typed(column, self.values, unreadable)


def holds(typed: Typed) -> bool:
    """Whether enough cells were read for the column to be of this type."""
    rows, column = len(typed.values), typed.column
    # A workbook gives its errors as blanks, so in text they do not count either.
    bad = sum(not is_spreadsheet_error(text) for text in typed.unreadable.values())
    return 10 * bad <= rows and bad < rows - column.blanks - column.unreadable


def examples(raw: Raw, cells: dict[int, str]) -> str:
    first_rows: dict[str, int] = {}
    for row, text in cells.items():
        first_rows.setdefault(text, row)
        if len(first_rows) == _EXAMPLES:
            break
    return ", ".join(map(raw.cite, first_rows.values()))


def leave_unread(values: Floats, doubtful: Mask) -> bool:
    """In a file to be priced, a few doubtful cells are bad cells, not a doubt about the file."""
    few = 2 * np.count_nonzero(doubtful) <= np.count_nonzero(~np.isnan(values))
    values[doubtful] = np.nan
    return bool(few)
