"""Which rows are data, and how they are numbered."""

from collections.abc import Sequence
from dataclasses import replace
from operator import methodcaller
from typing import NamedTuple

import numpy as np

from pricefit.errors import InvalidInputError, Notice, counted
from pricefit.options.reading import MAX_CELL_LENGTH
from pricefit.parallel import Mapper
from pricefit.tables.cells import Cell, LazyChunk, Positions, RawChunk
from pricefit.tables.layout.totals import find_totals, labelled_rows
from pricefit.tables.names import quote


class File(NamedTuple):
    label: str
    """What to put before a message about it: nothing, unless it is one of several."""
    rows_above: int
    may_have_totals: bool
    chunks: list[LazyChunk]


class RowCounts(NamedTuple):
    """Of one chunk."""

    rows: int
    span: int
    repeated_headers: list[Cell]
    labelled: list[Cell]
    """The rows with a label such as Total."""
    ragged: int
    first_ragged: tuple[Cell, list[str]] | None
    """Its fault, and its first cells."""
    too_long: Cell | None = None

    @classmethod
    def of(cls, chunk: RawChunk) -> RowCounts:
        first = None
        if chunk.ragged:
            row, fault = next(iter(chunk.ragged.items()))
            first = chunk.locate(row, fault), [cells.at(row) for cells in chunk.columns[:10]]
        headers = [Cell(chunk.index, row) for row in chunk.repeated_headers]
        return cls(len(chunk), chunk.span, headers, labelled_rows(chunk), len(chunk.ragged), first)


class RowIndex:
    """Numbers the rows on through the chunks and files, once every chunk has been counted."""

    def __init__(self, files: list[File], counts: Sequence[RowCounts]) -> None:
        self._files, self._counts = files, counts
        self.rows, self.ragged = sum(c.rows for c in counts), sum(c.ragged for c in counts)
        # For each chunk: its file's label, and the rows above it in that file and in all.
        self._above: list[tuple[str, int, int]] = []
        earlier = 0
        for file in files:
            above = file.rows_above
            for count in counts[len(self._above) :][: len(file.chunks)]:
                self._above.append((file.label, above, earlier + above))
                above += count.span
            earlier += above

    def filled_chunks(self) -> list[tuple[LazyChunk, int]]:
        """Those that have rows, each with what to add to its row numbers."""
        chunks = (chunk for file in self._files for chunk in file.chunks)
        every = zip(chunks, self._counts, self._above, strict=True)
        return [(chunk, offset) for chunk, count, (*_, offset) in every if count.rows]

    def number(self, cell: Cell) -> str:
        """A row's number for a message, with its place in its file if there are several."""
        label, in_file, in_all = self._above[cell.chunk]
        return f"{in_all + cell.row:,}" + (label and f" ({label}row {in_file + cell.row:,})")

    def cite(self, cell: Cell) -> str:
        return f"{quote(cell.text)} in row {self.number(cell)}"

    def without_totals(self, mapper: Mapper) -> tuple[list[File], list[Notice]]:
        """The files without their totals and footnotes, and a notice of what was left out."""
        files, notices, start = [], [], 0
        for file in self._files:
            own = range(start, start := start + len(file.chunks))
            labelled = [cell for at in own for cell in self._counts[at].labelled]
            closing, sums = (
                find_totals(file.chunks, labelled, mapper) if file.may_have_totals else ({}, [])
            )
            for cell, kind in closing.items():
                message = f"Row {self.number(cell)} ({quote(cell.text)}) is a {kind}: left out."
                notices.append(Notice("total_row" if kind == "total" else kind, message))
            if sums:
                first = self.number(sums[0]) + (sums[0].text and f" ({quote(sums[0].text)})")
                one = f"Row {first} is a total of the rows above it: left out."
                many = f"Left out {len(sums):,} rows of totals, the first at row {first}."
                notices.append(Notice("total_row", many if sums[1:] else one))
            rows = ([cell.row for cell in (*closing, *sums) if cell.chunk == at] for at in own)
            chunks = [
                chunk.then(methodcaller("without", numbers))
                for chunk, numbers in zip(file.chunks, rows, strict=True)
            ]
            files.append(file._replace(chunks=chunks))
        return files, notices

    def check(self, delimiter: str | None, *, allow_ragged: bool) -> list[Notice]:
        """Refuse a table with no rows or with ragged ones, and report repeated headers."""
        if not self.rows:
            raise InvalidInputError("no_rows", "The file has a header but no rows of data.")
        notices = []
        if headers := [cell for count in self._counts for cell in count.repeated_headers]:
            message = f"Left out {counted(len(headers), 'row')} repeating the header, first at row"
            notices.append(Notice("repeated_header", f"{message} {self.number(headers[0])}."))
        if self.ragged:
            fault, cells = next(count.first_ragged for count in self._counts if count.first_ragged)
            label, above, _ = self._above[fault.chunk]
            text = quote((delimiter or " ").join(filter(None, cells)))
            in_all = f" ({self.ragged:,} lines do not fit)" if self.ragged > 1 else ""
            message = (
                f"{label}Line {above + fault.row} ({text}) {fault.text}{in_all}. "
                "Mend or remove it, or set delimiter= or skip_rows= if the header was misread."
            )
            if not allow_ragged:
                raise InvalidInputError("ragged_row", message)
            notices.append(Notice("ragged_row", message))
        return notices


def overlong_cell(chunk: RawChunk) -> Cell | None:
    for words in (cells.words for cells in chunk.columns if cells.words is not None):
        # Lengths in bytes are stored, while characters have to be counted.
        if (words.str.len_bytes() > MAX_CELL_LENGTH).any():
            for row in (words.str.len_chars() > MAX_CELL_LENGTH).arg_true():
                return chunk.locate(row)
    return None


def trim(titles: list[str], chunk: RawChunk) -> RawChunk:
    """Leave out the empty rows and the repeated headers."""
    chunk = chunk.without(chunk.row_numbers[_empty_rows(chunk)])
    repeats = chunk.row_numbers[_repeated_headers(chunk, titles)]
    return replace(chunk.without(repeats), repeated_headers=repeats.tolist())


def _empty_rows(chunk: RawChunk) -> Positions:
    if any(c.numbers is not None and not c.numbers.has_nulls() for c in chunk.columns):
        return np.arange(0)
    rows = np.flatnonzero(chunk.columns[-1].empty())
    for cells in chunk.columns[:-1]:
        if len(rows):
            rows = rows[cells.take(rows).empty()]
    return rows


def _repeated_headers(chunk: RawChunk, titles: list[str]) -> Positions:
    named = [(title, c.words) for title, c in zip(titles, chunk.columns, strict=True) if title]
    worded = [(title, words) for title, words in named if words is not None]
    if len(worded) < max(len(named), 2):
        return np.arange(0)
    title, words = worded[0]
    rows = words.str.contains(title, literal=True).arg_true()
    for title, words in worded:
        if len(rows):
            rows = rows.filter(words.gather(rows).str.strip_chars(" \ufeff") == title)
    return rows.to_numpy().astype(np.int64)
