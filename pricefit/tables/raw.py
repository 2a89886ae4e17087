"""One or several files, or a data frame, as named columns of cells."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from pricefit.errors import InvalidInputError, Notice, PricefitError, clip
from pricefit.options.reading import MAX_CELL_LENGTH, ReadOptions
from pricefit.parallel import THREADS, in_parallel
from pricefit.tables.cells import LazyChunk, RawChunk, cell_too_long
from pricefit.tables.formats.content import Content, content_at, content_of
from pricefit.tables.formats.detect import open_source
from pricefit.tables.formats.frames import read_frame
from pricefit.tables.formats.source import Layout, Source, too_large
from pricefit.tables.layout.header import is_unnamed
from pricefit.tables.layout.rows import File, trim
from pricefit.tables.names import name_key, quote, quote_all, unique_names
from pricefit.tables.types.column import Conventions

# Up to this size the input is parsed once and kept. Past it, chunks are parsed at each use.
KEPT_BYTES = 384 << 20
CHUNK_BYTES = 24 << 20
# Each column of each chunk has a fixed cost, which a wide table that is kept need not pay.
_KEPT_COLUMN_BYTES = 1 << 18
# Each core gets a chunk, unless that would be too little to be worth a thread.
_LEAST_SHARED_BYTES = 2 << 20
# Messages quote names whole.
_LONGEST_NAME = 500


@dataclass(frozen=True)
class RawTable:
    """Only `names`, `unnamed` and `layout` are for use outside this package."""

    names: tuple[str, ...]
    unnamed: frozenset[str]
    layout: Layout
    titles: list[str]
    files: list[File]
    kept: bool
    conventions: Conventions
    notices: list[Notice]


def open_table(file: BinaryIO, options: ReadOptions, *, max_bytes: int) -> RawTable:
    """Split a file into cells. Its format is told from its content."""
    return open_uploads([("", file)], options, max_bytes=max_bytes)


def open_uploads(
    uploads: Sequence[tuple[str, BinaryIO]], options: ReadOptions, *, max_bytes: int
) -> RawTable:
    """Open files, each with its name, as one table. `max_bytes` bounds them together."""
    several = len(uploads) > 1
    contents = [
        (f"{clip(name, 200) or f'File {number}'}: " * several, content_of(file))
        for number, (name, file) in enumerate(uploads, 1)
    ]
    return _open(contents, options, max_bytes, None)


def open_files(
    paths: Sequence[Path], options: ReadOptions, *, max_bytes: int | None, keep: bool | None = None
) -> RawTable:
    """Files with the same columns, in any order, as one table.

    `keep` overrides the choice by size. Chunks that are not kept can be pickled.
    """
    if not paths:
        raise InvalidInputError("empty_file", "There is no file to read.")
    contents = [(f"{clip(p, 200)}: " if len(paths) > 1 else "", content_at(p)) for p in paths]
    return _open(contents, options, sys.maxsize if max_bytes is None else max_bytes, keep)


def open_frame(frame: Any, options: ReadOptions) -> RawTable:
    """A pandas or polars frame. Every row is data, and the rows count from 1."""
    return _combine([("", read_frame(frame, options))], options, kept=True)


def _open(
    contents: list[tuple[str, Content]], options: ReadOptions, max_bytes: int, keep: bool | None
) -> RawTable:
    sources: list[tuple[str, Source]] = []
    size = 0
    for label, content in contents:
        with _about(label):
            source = open_source(content, options, max_bytes)
        size += source.size
        if sources and size > max_bytes:
            raise too_large(max_bytes)
        fits = size <= KEPT_BYTES or (len(contents) == 1 and source.loaded is not None)
        kept = fits if keep is None else keep
        sources.append((label, source if kept else replace(source, loaded=None)))
    if options.decimal is None:
        _check_marks(sources)
    return _combine(sources, options, kept)


def _combine(sources: list[tuple[str, Source]], options: ReadOptions, kept: bool) -> RawTable:
    files: list[File] = []
    indexes = count()
    for label, source in sources:
        with _about(label):
            if len(longest := max(source.header.titles, key=len)) > MAX_CELL_LENGTH:
                raise cell_too_long(f"The column name {quote(longest)}")
            chunks = _chunks(source, kept)
            picks = _columns_in_use(chunks, source.header.titles)
            own_titles = [source.header.titles[i] for i in picks]
            own_names = unique_names(
                [t[:_LONGEST_NAME] or f"column_{i}" for i, t in enumerate(own_titles, 1)]
            )
            if not files:
                names, titles = own_names, own_titles
            picks = [picks[i] for i in _match(own_names, names)]
        chunks = [chunk.then(partial(_place, next(indexes), picks)) for chunk in chunks]
        may_have_totals = source.layout.format in ("csv", "xlsx", "xls")
        files.append(File(label, source.header.first_data_row, may_have_totals, chunks))
    layouts = [source.layout for _, source in sources]
    conventions = Conventions(
        options,
        marks={mark for _, source in sources for mark in source.marks},
        points_by_custom=all(each.format != "csv" or each.delimiter == "," for each in layouts),
        is_workbook=layouts[0].sheet is not None,
    )
    unnamed = frozenset(n for n, title in zip(names, titles, strict=True) if is_unnamed(title))
    notices = [Notice(n.code, label + n.message) for label, each in sources for n in each.notices]
    return RawTable(tuple(names), unnamed, layouts[0], titles, files, kept, conventions, notices)


def _check_marks(sources: list[tuple[str, Source]]) -> None:
    """A column has one decimal mark, so 1.200 must not mean one thing here and another there."""
    label_of = {
        "".join(source.marks) or ("." if source.layout.delimiter == "," else ""): label
        for label, source in sources
    }
    if (point := label_of.get(".")) and (comma := label_of.get(",")):
        raise InvalidInputError(
            "ambiguous_number",
            f"{comma}This file has decimal commas, unlike {point.removesuffix(': ')}. "
            "Save the files alike, or set decimal= if one mark holds for all.",
        )


def _chunks(source: Source, kept: bool) -> list[LazyChunk]:
    titles, size = source.header.titles, CHUNK_BYTES
    steps = () if source.layout.format == "frame" else (partial(trim, titles),)
    if kept and source.layout.format == "parquet":  # slices would decode a row group again
        size = source.size
    elif kept:
        shared = min(size, max(source.size // THREADS, _LEAST_SHARED_BYTES))
        size = max(shared, len(titles) * _KEPT_COLUMN_BYTES)
    loads = [source.loaded] if kept and source.loaded is not None else source.split(size)
    chunks = [LazyChunk(load, steps) for load in loads]
    return list(map(LazyChunk, in_parallel(LazyChunk.read, chunks))) if kept else chunks


def _place(index: int, picks: list[int], chunk: RawChunk) -> RawChunk:
    """Give a file's chunk its index in the table, and the table's order of columns."""
    return replace(chunk, index=index, columns=[chunk.columns[i] for i in picks])


def _columns_in_use(chunks: list[LazyChunk], titles: list[str]) -> list[int]:
    """All but those that have neither a title nor a value."""
    empty = {i for i, title in enumerate(titles) if not title}
    for chunk in chunks:
        if empty:
            columns = chunk.read().columns
            empty = {i for i in empty if columns[i].empty().all()}
    return [i for i in range(len(titles)) if i not in empty]


def _match(names: list[str], wanted: list[str]) -> list[int]:
    positions = {name_key(name): i for i, name in enumerate(names)}
    keys = dict(zip(map(name_key, wanted), wanted, strict=True))
    lacks = [name for key, name in keys.items() if key not in positions]
    adds = [names[i] for key, i in positions.items() if key not in keys]
    if lacks or adds:
        faults = [f"{verb} {quote_all(n)}" for verb, n in (("lacks", lacks), ("adds", adds)) if n]
        raise InvalidInputError(
            "different_columns",
            f"Compared with the first file, this one {' and '.join(faults)}. "
            "Files that are read together need the same columns.",
        )
    return [positions[key] for key in keys]


@contextmanager
def _about(label: str) -> Iterator[None]:
    try:
        yield
    except PricefitError as error:
        raise type(error)(error.code, label + error.detail) from None
