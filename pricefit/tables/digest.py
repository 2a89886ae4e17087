"""A column of numbers or dates in brief: how many cells there are of each form, and examples.

Cells of one form fare alike under every convention, so a digest settles a column as its cells
would. Digests add up, so the parts of a file can be read apart.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pricefit.tables.cells import Floats, Positions
from pricefit.tables.numbers import is_blank, is_spreadsheet_error
from pricefit.tables.section import Cell

EXAMPLES = 3


class Form(NamedTuple):
    readings: tuple[int, ...]
    """One for each convention: 0 if it cannot read the cell, and equal where they agree."""
    origin: Literal["words", "blank", "error", "stored", "parsed"] = "words"
    unit: str = ""
    orders: int = 0
    """Of a date: how many of the orders are worth trying."""
    # The rest is noted only of numbers with no unit.
    zero: bool = False
    fractions: tuple[bool, bool] = (False, False)
    width: int = 0
    padded: bool = False

    @classmethod
    def of(cls, text: str, values: list[float], unit: str = "", orders: int = 0) -> Form:
        readings = tuple(0 if value != value else values.index(value) + 1 for value in values)
        if any(readings):
            return cls(readings, unit=unit, orders=orders)
        if is_blank(text):
            return cls(readings, "blank")
        return cls(readings, "error" if is_spreadsheet_error(text) else "words", orders=orders)


class Group(NamedTuple):
    size: int
    examples: list[Cell]
    """The first few that differ."""


@dataclass(frozen=True)
class Digest:
    rows: int
    groups: dict[Form, Group]
    spelled: bool
    """Whether some part has its plain numbers among its words."""

    def __add__(self, later: Digest) -> Digest:
        groups = dict(self.groups)
        for form, group in later.groups.items():
            size, examples = groups.get(form, (0, []))
            groups[form] = Group(size + group.size, _first_distinct(examples + group.examples))
        return Digest(self.rows + later.rows, groups, self.spelled or later.spelled)

    def read_by(self, convention: int) -> frozenset[Form]:
        return frozenset(form for form in self.groups if form.readings[convention])

    def count(self, forms: Iterable[Form]) -> int:
        return sum(self.groups[form].size for form in forms)

    def examples(self, forms: Iterable[Form]) -> list[Cell]:
        cells: list[Cell] = []
        stored: list[Cell] = []
        for form in forms:
            (stored if form.origin == "stored" else cells).extend(self.groups[form].examples)
        return _first_distinct(sorted(cells + sorted(stored)[:1]))


@dataclass(frozen=True)
class Parsed:
    """One part of a column, read by each convention."""

    size: int
    stored: Floats | None
    stored_forms: dict[Form, int]
    rows: Positions | None
    """Where the `words` stand, unless in every row."""
    words: pl.Series | None
    readings: list[Floats]
    """Of the words, NaN where a convention cannot read one."""
    forms: list[Form]
    codes: NDArray[np.int16]
    """Each word's index into `forms`."""

    def digest(self, section: int, row_numbers: Positions) -> Digest:
        groups = {form: Group(size, []) for form, size in self.stored_forms.items() if size}
        for form in groups:
            if form.origin == "stored" and not form.zero:  # it may not fit among units
                assert self.stored is not None
                row = 0 if abs(self.stored[0]) > 0 else (np.abs(self.stored) > 0).argmax()
                text = f"{self.stored[row]:.15g}"
                groups[form].examples.append(Cell(section, int(row_numbers[row]), text))
        if self.words is not None:
            order = np.argsort(self.codes, kind="stable")
            ends = np.searchsorted(
                self.codes[order], np.arange(len(self.forms) + 1, dtype=np.int16)
            )
            for form, start, end in zip(self.forms, ends[:-1], ends[1:], strict=True):
                if start < end and form.origin != "blank":
                    examples = [
                        Cell(section, int(row_numbers[self._row(at)]), text)
                        for text, at in _examples(self.words, order[start:end]).items()
                    ]
                    groups[form] = Group(int(end - start), examples)
        return Digest(self.size, groups, spelled=self.stored is None and bool(groups))

    def values(self, convention: int, accepted: Collection[Form] | None = None) -> Floats:
        """NaN for the cells of other forms than those `accepted`."""
        if self.words is None:
            assert self.stored is not None
            values = self.stored
        else:
            values = self.readings[convention]
        if accepted is not None and self.words is not None:
            fits = [form in accepted or not form.readings[convention] for form in self.forms]
            values = values if all(fits) else np.where(np.array(fits)[self.codes], values, np.nan)
        if self.rows is not None:
            read = values
            values = np.full(self.size, np.nan) if self.stored is None else self.stored.copy()
            values[self.rows] = read
        if accepted is not None and (misfits := self._stored_misfits(accepted)) is not None:
            values = values.copy()
            values[misfits] = np.nan
        return values

    def unreadable(self, accepted: Collection[Form]) -> dict[int, str]:
        """By position, the cells that are neither blank nor accepted."""
        cells = {}
        bad = [form not in accepted and form.origin != "blank" for form in self.forms]
        if self.words is not None and any(bad):
            at = np.flatnonzero(np.array(bad)[self.codes])
            rows = at if self.rows is None else self.rows[at]
            cells = dict(zip(rows.tolist(), map(str.strip, self.words.gather(at)), strict=True))
        if (misfits := self._stored_misfits(accepted)) is not None:
            assert self.stored is not None
            cells |= {row: f"{self.stored[row]:.15g}" for row in misfits.tolist()}
        return cells

    def _stored_misfits(self, accepted: Collection[Form]) -> Positions | None:
        """Stored numbers have no unit. Among those that have one, only their zeros fit."""
        if self.stored is None or all(f in accepted or not n for f, n in self.stored_forms.items()):
            return None
        return np.flatnonzero(np.abs(self.stored) > 0)

    def _row(self, at: int) -> int:
        return at if self.rows is None else int(self.rows[at])


def _examples(words: pl.Series, rows: Positions) -> dict[str, int]:
    if len(rows) > 20:
        # The first few mostly differ, which spares a look at the rest.
        if len(found := _examples(words, rows[:20])) == EXAMPLES:
            return found
        rows = rows[words.gather(rows).str.strip_chars().arg_unique().head(20).to_numpy()]
    found = {}
    for row in rows.tolist():
        found.setdefault(words[row].strip(), row)
        if len(found) == EXAMPLES:
            break
    return found


def _first_distinct(cells: list[Cell]) -> list[Cell]:
    first: dict[str, Cell] = {}
    for cell in cells:
        first.setdefault(cell.text, cell)
    return list(first.values())[:EXAMPLES]
