"""Which of a sheet's rows are data, and how they are numbered, from a count of each section."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from pricefit.errors import Notice, counted
from pricefit.parallel import Mapper
from pricefit.tables.cells import Body
from pricefit.tables.footer import EndRow, find_footer, last_lines
from pricefit.tables.section import Cell, Section
from pricefit.tables.sheet import RawTable
from pricefit.tables.totals import MOST_SUSPECTS, Suspect, confirm, labelled, unlabelled
from pricefit.tables.wording import quote


@dataclass(frozen=True)
class Count:
    """Of one section."""

    rows: int
    span: int
    repeated_headers: list[int]
    suspects: list[Suspect]
    ragged: int
    first_ragged: tuple[int, list[str], str] | None
    """Its number, its first cells and its fault."""

    @classmethod
    def of(cls, body: Body, section: int) -> Count:
        first = None
        if body.ragged:
            number, fault = next(iter(body.ragged.items()))
            row = int(np.searchsorted(body.row_numbers, number))
            first = number, [cell for cells in body.columns[:10] if (cell := cells.at(row))], fault
        rows, suspects = len(body.row_numbers), labelled(body, section)
        return cls(rows, body.span, body.repeated_headers, suspects, len(body.ragged), first)


@dataclass
class Census:
    sheet: RawTable
    counts: Sequence[Count]
    offsets: list[int] = field(default_factory=list)
    """What to add to each section's row numbers, which count on through the files."""
    _lines: list[int] = field(default_factory=list)
    """The same within each file."""

    def __post_init__(self) -> None:
        earlier = 0
        for file, sections in self._files():
            line = self.sheet.files[file].rows_above
            for section in sections:
                self._lines.append(line)
                self.offsets.append(earlier + line)
                line += self.counts[section.index].span
            earlier += line

    @property
    def rows(self) -> int:
        return sum(count.rows for count in self.counts)

    def row(self, cell: Cell) -> str:
        """A row's number for a message, with its place in its file if there are several."""
        number = f"{self.offsets[cell.section] + cell.row:,}"
        if label := self._label(cell.section):
            number += f" ({label}row {self._lines[cell.section] + cell.row:,})"
        return number

    def cite(self, cell: Cell) -> str:
        return f"{quote(cell.text)} in row {self.row(cell)}"

    def repeated_headers(self) -> list[Notice]:
        found = [(i, c.repeated_headers) for i, c in enumerate(self.counts) if c.repeated_headers]
        if not found:
            return []
        count, first = sum(len(rows) for _, rows in found), Cell(found[0][0], found[0][1][0], "")
        message = (
            f"Left out {counted(count, 'row')} repeating the header, "
            f"first at row {self.row(first)}."
        )
        return [Notice("repeated_header", message)]

    def about_ragged_rows(self) -> str | None:
        found = [(i, c.first_ragged) for i, c in enumerate(self.counts) if c.first_ragged]
        if not found:
            return None
        section, (number, cells, fault) = found[0]
        count = sum(count.ragged for count in self.counts)
        in_all = f" ({count:,} lines do not fit)" if count > 1 else ""
        return (
            f"{self._label(section)}Line {self._lines[section] + number} "
            f"({quote((self.sheet.layout.delimiter or ' ').join(cells))}) {fault}{in_all}. "
            "Mend or remove it, or set delimiter= or skip_rows= if the header was misread."
        )

    def not_data(self, mapper: Mapper) -> tuple[list[Cell], list[Notice]]:
        """The totals and footnotes of all the files."""
        cells, notices = [], []
        for file, sections in self._files():
            if not self.sheet.files[file].is_laid_out:
                continue
            lines = last_lines(sections)
            footer = find_footer(lines, sections, mapper)
            for kind, cell in footer:
                message = f"Row {self.row(cell)} ({quote(cell.text)}) is a {kind}: left out."
                notices.append(Notice("total_row" if kind == "total" else kind, message))
                cells.append(cell)
            if totals := self._totals(sections, lines[len(footer) :], mapper):
                first = f"{self.row(totals[0])}{totals[0].text and f' ({quote(totals[0].text)})'}"
                message = (
                    f"Row {first} is a total of the rows above it: left out."
                    if len(totals) == 1
                    else f"Left out {len(totals):,} rows of totals, the first at row {first}."
                )
                notices.append(Notice("total_row", message))
                cells += totals
        return cells, notices

    def _totals(self, sections: list[Section], lines: list[EndRow], mapper: Mapper) -> list[Cell]:
        if not lines:
            return []
        end = lines[0].cell("").place
        suspects = [s for section in sections for s in self.counts[section.index].suspects]
        if len(suspects) > MOST_SUSPECTS:
            suspects = []
        suspects = [suspect for suspect in suspects if suspect.cell.place <= end]
        taken = {suspect.cell.place for suspect in suspects}
        others = [line for line in lines if line.cell("").place not in taken]
        last = None if end in taken else unlabelled(others)
        return confirm(suspects, last, sections, mapper) if suspects or last else []

    def _label(self, section: int) -> str:
        return self.sheet.files[self.sheet.sections[section].file].label

    def _files(self) -> list[tuple[int, list[Section]]]:
        return [(file, list(own)) for file, own in groupby(self.sheet.sections, lambda s: s.file)]
