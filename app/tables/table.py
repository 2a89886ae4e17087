"""From a sheet's cells to typed columns."""

from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from app.errors import InvalidInputError, Notice
from app.tables.category_column import read_categories
from app.tables.column import Column, Raw, Typed
from app.tables.date_column import read_dates
from app.tables.formats import CategoryFormat, DateFormat, Format, NumberFormat
from app.tables.infer import infer
from app.tables.number_column import Learned, read_numbers
from app.tables.sheet import Sheet
from app.tables.wording import quote

_THREADED_FROM_ROWS = 50_000


@dataclass(frozen=True)
class Chunk:
    row_numbers: NDArray[np.int64]
    """The rows as a spreadsheet numbers them; for JSON and Parquet, the records from 1."""
    values: dict[str, NDArray[Any]]
    """Numbers and days since 1970 as float64 with NaN; levels as int32 with -1."""
    unreadable: dict[str, dict[int, str]]
    """By column and position, the cells that are neither blank nor readable."""


@dataclass(frozen=True)
class Table:
    rows: int
    columns: dict[str, Column]
    notices: list[Notice]
    _chunks: list[Chunk]

    def chunks(self) -> Iterator[Chunk]:
        return iter(self._chunks)


def read_table(
    sheet: Sheet,
    *,
    names: Collection[str] | None = None,
    categorical: Collection[str] = (),
    numeric: Collection[str] = (),
    learned: Mapping[str, Format] | None = None,
) -> Table:
    """Type the columns in `names`, or all of them.

    `learned` holds the formats of a training file. With it, no cell or row fails the file.
    """
    rows = len(sheet.row_numbers)
    if not rows:
        raise InvalidInputError("no_rows", "The file has a header but no rows of data.")
    notices = list(sheet.notices)
    if sheet.ragged:
        if learned is None:
            raise InvalidInputError("ragged_row", _about_ragged_rows(sheet))
        notices.append(Notice("ragged_row", _about_ragged_rows(sheet)))
    formats = learned or {}
    marks = {f.decimal for f in formats.values() if isinstance(f, NumberFormat) and f.decimal}
    ragged = np.searchsorted(sheet.row_numbers, list(sheet.ragged)).tolist()
    faults = dict(zip(ragged, (f"the row {f}" for f in sheet.ragged.values()), strict=True))
    as_categories, as_numbers = set(categorical), set(numeric)

    def read(name: str) -> Typed:
        raw = Raw(name, sheet.cells[name].blanked(ragged), sheet)
        format = formats.get(name)
        if isinstance(format, NumberFormat):
            typed = read_numbers(raw, Learned(format, marks)).typed()
        elif isinstance(format, DateFormat):
            typed = read_dates(raw, format).typed()
        elif isinstance(format, CategoryFormat) or name in as_categories:
            typed = read_categories(raw)
        else:
            typed = read_numbers(raw).typed() if name in as_numbers else infer(raw)
        return _with_faults(typed, faults)

    wanted = set(sheet.names if names is None else names)
    chosen = [name for name in sheet.names if name in wanted]
    if rows < _THREADED_FROM_ROWS:
        columns = list(map(read, chosen))
    else:
        with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
            columns = list(pool.map(read, chosen))
    chunk = Chunk(
        sheet.row_numbers,
        {typed.column.name: typed.values for typed in columns},
        {typed.column.name: typed.unreadable for typed in columns if typed.unreadable},
    )
    return Table(rows, {typed.column.name: typed.column for typed in columns}, notices, [chunk])


def _with_faults(typed: Typed, faults: dict[int, str]) -> Typed:
    """The cells of ragged rows were read as blanks, but are unreadable."""
    if not faults:
        return typed
    column = replace(
        typed.column,
        blanks=typed.column.blanks - len(faults),
        unreadable=typed.column.unreadable + len(faults),
    )
    return Typed(column, typed.values, typed.unreadable | faults)


def _about_ragged_rows(sheet: Sheet) -> str:
    number, fault = next(iter(sheet.ragged.items()))
    row = int(np.searchsorted(sheet.row_numbers, number))
    cells = [cell for column in list(sheet.cells.values())[:10] if (cell := column.at(row))]
    in_all = f" ({len(sheet.ragged):,} lines do not fit)" if len(sheet.ragged) > 1 else ""
    return (
        f"Line {number} ({quote((sheet.layout.delimiter or ' ').join(cells))}) {fault}{in_all}. "
        "Mend or remove it, or set delimiter= or skip_rows= if the header was misread."
    )
