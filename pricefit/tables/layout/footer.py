"""The last rows of a file, and the footnotes among them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise

from pricefit.tables.cells import Cell, LazyChunk, RawChunk
from pricefit.tables.layout.header import is_value
from pricefit.tables.types.patterns import is_blank

FOOTER_ROWS = 10
# One or two words may well be a value, such as a town, in a row that is otherwise blank.
_NAME = re.compile(r"\w[\w.'-]*(?: \w[\w.'-]*)?")


@dataclass(frozen=True)
class Row:
    """Its cells are fetched only when asked for, since there may be thousands."""

    chunk: RawChunk
    position: int
    number: int
    """Counting through the file's chunks."""

    def __getitem__(self, column: int) -> str:
        return self.chunk.columns[column].at(self.position)

    def __iter__(self) -> Iterator[str]:
        return (cells.at(self.position) for cells in self.chunk.columns)

    def locate(self, text: str = "") -> Cell:
        return self.chunk.locate(self.position, text)

    @cached_property
    def first(self) -> int:
        """The column of its first filled cell."""
        return next((at for at, cell in enumerate(self) if cell), 0)

    @property
    def label(self) -> str:
        """Its first filled cell, unless that is a number, a date or the table's only column."""
        return "" if is_value(cell := self[self.first]) or len(self.chunk.columns) < 2 else cell

    @property
    def rest(self) -> list[str]:
        """Its other values. A merged label fills several cells."""
        first = self[self.first]
        return [cell for cell in self if cell != first and not is_blank(cell)]


def last_rows(chunks: list[LazyChunk]) -> list[Row]:
    """Enough of a file's rows to judge its end by, the last first."""

    def upwards() -> Iterator[Row]:
        offset = 0
        for chunk in map(LazyChunk.read, reversed(chunks)):
            offset -= chunk.span
            for position in reversed(range(len(chunk))):
                yield Row(chunk, position, offset + int(chunk.row_numbers[position]))

    return list(islice(upwards(), 2 * FOOTER_ROWS + 1))


def is_under_values(rows: list[Row]) -> bool:
    """Whether the label of the first of `rows` stands in a column of numbers or dates."""
    above = [cell for row in rows[1:] if not is_blank(cell := row[rows[0].first])]
    return 2 * sum(map(is_value, above)) >= len(above) > 0


def is_footnote(rows: list[Row]) -> bool:
    """Whether the first of `rows` is a lone remark, in a ragged row or below an empty one."""
    last = rows[0]
    if not last.label or last.rest:
        return False
    notes = [last.label] if last.position in last.chunk.ragged else _lone_cells_after_gap(rows)
    return any(is_under_values(rows) or not _NAME.fullmatch(note) for note in notes)


def _lone_cells_after_gap(rows: list[Row]) -> list[str]:
    """The cells up to the nearest empty row, if each row has only one."""
    notes = []
    for row, above in islice(pairwise(rows), FOOTER_ROWS):
        note, *others = dict.fromkeys(filter(None, row)) or [""]
        if others or is_value(note):
            break
        notes.append(note)
        if row.number - above.number > 1:
            return notes
    return []
