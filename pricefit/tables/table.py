"""From a sheet's cells to typed columns, in parts."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pricefit.errors import Notice
from pricefit.parallel import Mapper, in_parallel
from pricefit.tables.category_column import read_categories
from pricefit.tables.cells import Body
from pricefit.tables.column import Column, Rule, Typed
from pricefit.tables.date_column import read_dates
from pricefit.tables.evidence import Evidence
from pricefit.tables.formats import CategoryFormat, DateFormat, Format, NumberFormat
from pricefit.tables.infer import infer
from pricefit.tables.number_column import Learned, read_numbers
from pricefit.tables.section import Section
from pricefit.tables.sheet import RawTable
from pricefit.tables.survey import sound_cells, survey


@dataclass(frozen=True)
class Chunk:
    row_numbers: NDArray[np.int64]
    """The rows as a spreadsheet numbers them; for JSON and Parquet, the records from 1."""
    values: dict[str, NDArray[Any]]
    """Numbers and days since 1970 as float64 with NaN; levels as int32 with -1. Read only."""
    unreadable: dict[str, dict[int, str]]
    """By column and position, the cells that are neither blank nor readable."""


@dataclass(frozen=True)
class Part:
    """Some of a table's rows, at least one. Only `rows` and `load` are for outside this package."""

    rows: int
    section: Section
    offset: int
    rules: dict[str, tuple[int, Rule]]
    chunk: Chunk | None = None

    def load(self) -> Chunk:
        return self.chunk or self.typed(self.section.read())

    def typed(self, body: Body) -> Chunk:
        ragged = np.searchsorted(body.row_numbers, list(body.ragged)).tolist()
        faults = dict(zip(ragged, (f"the row {f}" for f in body.ragged.values()), strict=True))
        read = {name: rule(sound_cells(body, at)) for name, (at, rule) in self.rules.items()}
        return Chunk(
            body.row_numbers + self.offset,
            {name: each.values for name, each in read.items()},
            {name: bad for name, each in read.items() if (bad := each.unreadable | faults)},
        )


@dataclass(frozen=True)
class Table:
    rows: int
    columns: dict[str, Column]
    notices: list[Notice]
    parts: Sequence[Part]
    kept: bool
    """Whether the parts are in memory. If not, each `load` parses its part again."""

    def filled(self, column: Column) -> int:
        return self.rows - column.blanks - column.unreadable

    @property
    def readers(self) -> list[Callable[[], Chunk]]:
        """Each gives one chunk, of at least one row, anywhere and any number of times."""
        return [part.load for part in self.parts]

    def chunks(self) -> Iterator[Chunk]:
        return (part.load() for part in self.parts)


def read_table(
    sheet: RawTable,
    *,
    names: Collection[str] | None = None,
    categorical: Collection[str] = (),
    numeric: Collection[str] = (),
    learned: Mapping[str, Format] | None = None,
    mapper: Mapper = in_parallel,
) -> Table:
    """Type the columns in `names`, or all of them.

    `learned` holds the formats of a training file. With it, no cell or row fails the file.
    `mapper` runs the passes over parts that are not kept. Results are merged as it yields them.
    """
    formats = learned or {}
    marks = {f.decimal for f in formats.values() if isinstance(f, NumberFormat) and f.decimal}
    as_categories, as_numbers = set(categorical), set(numeric)

    def read(evidence: Evidence) -> Typed:
        format = formats.get(evidence.name)
        if isinstance(format, NumberFormat):
            return read_numbers(evidence, Learned(format, marks)).typed()
        if isinstance(format, DateFormat):
            return read_dates(evidence, format).typed()
        if isinstance(format, CategoryFormat) or evidence.name in as_categories:
            return read_categories(evidence)
        return read_numbers(evidence).typed() if evidence.name in as_numbers else infer(evidence)

    wanted = set(sheet.names if names is None else names)
    readers: dict[int, Callable[[Evidence], Typed]]
    readers = {at: read for at, name in enumerate(sheet.names) if name in wanted}
    census, typed, notices = survey(
        sheet, readers, in_parallel if sheet.kept else mapper, allow_ragged=learned is not None
    )
    rules = {column.name: (at, rule) for at, (column, rule) in typed.items()}
    parts = [
        Part(count.rows, section, offset, rules)
        for section, count, offset in zip(
            census.sheet.sections, census.counts, census.offsets, strict=True
        )
        if count.rows
    ]
    if sheet.kept:
        parts = list(in_parallel(lambda part: replace(part, chunk=part.load()), parts))
    columns = [column for column, _ in typed.values()]
    if ragged := sum(count.ragged for count in census.counts):
        # The cells of ragged rows were read as blanks, but are unreadable.
        columns = [
            replace(c, blanks=c.blanks - ragged, unreadable=c.unreadable + ragged) for c in columns
        ]
    return Table(census.rows, {c.name: c for c in columns}, notices, parts, sheet.kept)
