"""From a raw table's cells to typed columns: gather statistics, decide, convert."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pricefit.errors import Notice
from pricefit.parallel import Mapper, in_parallel
from pricefit.tables.cells import LazyChunk, Positions, RawChunk, cell_too_long
from pricefit.tables.layout.rows import File, RowCounts, RowIndex, overlong_cell
from pricefit.tables.names import names_postcodes
from pricefit.tables.raw import RawTable
from pricefit.tables.types.column import Column, ColumnStats, Converter, Format, Scan
from pricefit.tables.types.infer import decide, describe, missing_scans, needs_levels, scan_chunk


@dataclass(frozen=True)
class Chunk:
    row_numbers: Positions
    """The rows as a spreadsheet numbers them; for JSON, Parquet and frames, the records from 1."""
    values: dict[str, NDArray[Any]]
    """Numbers and days since 1970 as float64 with NaN; levels as int32 with -1. Read only."""
    unreadable: dict[str, dict[int, str]]
    """By column and position, the cells that are neither blank nor readable."""
    ragged: Collection[int] = ()
    """The positions of the rows whose cells may be in the wrong columns, and so are unreadable."""
    notices: Sequence[Notice] = ()
    """What the rows to be priced should say of the whole file. Only the first chunk has them."""


@dataclass(frozen=True)
class ChunkReader:
    """Called, it gives one chunk, of at least one row, anywhere and any number of times."""

    raw: LazyChunk
    offset: int
    converters: dict[str, tuple[int, Converter]]
    notices: Sequence[Notice] = ()
    kept: Chunk | None = None

    def __call__(self) -> Chunk:
        return self.kept or self.convert(self.raw.read())

    def convert(self, raw: RawChunk) -> Chunk:
        faults = {row: f"the row {fault}" for row, fault in raw.ragged.items()}
        read = {name: convert(raw.column(at)) for name, (at, convert) in self.converters.items()}
        return Chunk(
            raw.row_numbers + self.offset,
            {name: values for name, (values, _) in read.items()},
            {name: bad | faults for name, (_, bad) in read.items() if bad or faults},
            set(faults),
            self.notices,
        )


@dataclass(frozen=True)
class Table:
    rows: int
    columns: dict[str, Column]
    notices: list[Notice]
    readers: Sequence[ChunkReader]
    kept: bool
    """Whether the chunks are in memory. If not, each call of a reader parses its chunk again."""

    def filled(self, column: Column) -> int:
        return self.rows - column.blanks - column.unreadable

    def chunks(self) -> Iterator[Chunk]:
        return (read() for read in self.readers)

    def texts(self, column: int, row_numbers: NDArray[np.integer[Any]]) -> list[str]:
        """A column's cells as they were typed, in some rows. `row_numbers` must rise."""
        texts = []
        for reader in self.readers:
            raw = reader.raw.read()
            wanted = np.flatnonzero(np.isin(raw.row_numbers + reader.offset, row_numbers))
            texts += raw.column(column).text().gather(wanted).fill_null("").to_list()
        return texts


def read_table(
    raw: RawTable,
    *,
    names: Collection[str] | None = None,
    categorical: Collection[str] = (),
    numeric: Collection[str] = (),
    learned: Mapping[str, Format] | None = None,
    every_row: bool = False,
    mapper: Mapper = in_parallel,
) -> Table:
    """Type the columns in `names`, or all of them.

    `learned` holds the formats of a training file. With it, no cell or row fails the file.
    With `every_row`, none is taken for a total or a footnote.
    `mapper` runs the passes over chunks that are not kept. Results are merged as it yields them.
    """
    stats = _new_stats(raw, raw.names if names is None else names, categorical, numeric, learned)
    mapper = in_parallel if raw.kept else mapper

    # Most files take one pass. Totals cost more, as does a column whose chunks look unlike.
    scans = {at: missing_scans(column) for at, column in stats.items()}
    index = _gather(raw.files, stats, scans, mapper)
    files, left_out = (raw.files, []) if every_row else index.without_totals(mapper)
    if left_out:
        for column in stats.values():
            column.found.clear()
        index = _gather(files, stats, scans, mapper)
    notices = raw.notices + left_out
    notices += index.check(raw.layout.delimiter, allow_ragged=learned is not None)
    while scans := {at: more for at, column in stats.items() if (more := missing_scans(column))}:
        _gather(files, stats, scans, mapper)

    decisions = {at: decide(column) for at, column in stats.items()}
    categories = (at for at, decision in decisions.items() if needs_levels(stats[at], decision))
    if unscanned := [at for at in categories if "levels" not in stats[at].found]:
        _gather(files, stats, {at: ["levels"] for at in unscanned}, mapper)

    columns, converters = {}, {}
    for at, decision in decisions.items():
        typed, convert = describe(stats[at], decision)
        # The cells of ragged rows were counted as blanks, but are unreadable.
        blanks, unreadable = typed.blanks - index.ragged, typed.unreadable + index.ragged
        columns[typed.name] = replace(typed, blanks=blanks, unreadable=unreadable)
        converters[typed.name] = at, convert
    readers = [ChunkReader(*chunk, converters) for chunk in index.filled_chunks()]
    readers[0] = replace(readers[0], notices=raw.notices)
    if raw.kept:
        readers = list(in_parallel(lambda read: replace(read, kept=read()), readers))
    return Table(index.rows, columns, notices, readers, raw.kept)


def _new_stats(
    raw: RawTable,
    names: Collection[str],
    categorical: Collection[str],
    numeric: Collection[str],
    learned: Mapping[str, Format] | None,
) -> dict[int, ColumnStats]:
    """By position, each wanted column, with its type if that is given."""
    formats, wanted = learned or {}, set(names)
    marks = {f.decimal for f in formats.values() if f.type == "number" and f.decimal}
    conventions = replace(raw.conventions, learned_marks=marks)
    types: dict[str, Any] = dict.fromkeys(filter(names_postcodes, wanted), "category")
    types |= dict.fromkeys(numeric, "number") | dict.fromkeys(categorical, "category")
    types |= {name: format.type for name, format in formats.items()}
    return {
        at: ColumnStats(name, conventions, formats.get(name), types.get(name))
        for at, name in enumerate(raw.names)
        if name in wanted
    }


def _gather(
    files: list[File], stats: dict[int, ColumnStats], scans: dict[int, list[Scan]], mapper: Mapper
) -> RowIndex:
    """One pass over the chunks, which counts their rows and adds the `scans` to `stats`."""
    work = partial(_scan, {at: (stats[at].name, wanted) for at, wanted in scans.items()})
    counts = []
    merged: dict[int, dict[Scan, Any]] = {}
    for count, found in mapper(work, [chunk for file in files for chunk in file.chunks]):
        counts.append(count)
        for at, later in found.items():
            if (earlier := merged.get(at)) is not None:
                # A scan that only some chunks ran is of no use.
                later = {scan: earlier[scan] + later[scan] for scan in earlier if scan in later}
            merged[at] = later
    index = RowIndex(files, counts)
    if too_long := next((count.too_long for count in counts if count.too_long), None):
        raise cell_too_long(f"A cell in row {index.number(too_long)}")
    for at, found in merged.items():
        stats[at].found |= found
        stats[at].rows, stats[at].cite = index.rows, index.cite
    return index


def _scan(
    scans: dict[int, tuple[str, list[Scan]]], lazy: LazyChunk
) -> tuple[RowCounts, dict[int, dict[Scan, Any]]]:
    chunk = lazy.read()
    if too_long := overlong_cell(chunk):
        return RowCounts(len(chunk), chunk.span, [], [], 0, None, too_long), {}
    found = {
        at: scan_chunk(name, wanted, chunk.column(at), chunk.locate)
        for at, (name, wanted) in scans.items()
        if len(chunk)
    }
    return RowCounts.of(chunk), found
