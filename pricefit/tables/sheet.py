"""One or several files as named columns of cells."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

from pricefit.errors import InvalidInputError, Notice, PricefitError, clip
from pricefit.options.reading import DecimalMark, ReadOptions
from pricefit.parallel import THREADS, in_parallel
from pricefit.tables.content import Content, content_at, content_of
from pricefit.tables.frames import read_frame
from pricefit.tables.header import is_unnamed
from pricefit.tables.layout import Layout
from pricefit.tables.names import name_key, unique_names
from pricefit.tables.numbers import MARKS
from pricefit.tables.opening import open_source
from pricefit.tables.section import Section
from pricefit.tables.source import Piece, Source, marks_of, named_header
from pricefit.tables.wording import quote_all

# Up to this size the input is parsed once and kept. Past it, parts are parsed at each use.
KEPT_BYTES = 384 << 20
PART_BYTES = 24 << 20
# Each column of each part has a fixed cost, which a wide table that is kept need not pay.
_KEPT_COLUMN_BYTES = 1 << 18
# Each core gets a part, unless that would be too little to be worth a thread.
_LEAST_SHARED_BYTES = 2 << 20
_LAID_OUT = ("csv", "xlsx", "xls")


@dataclass(frozen=True)
class File:
    label: str
    """What to put before a message about it: nothing, unless it is one of several."""
    rows_above: int
    is_laid_out: bool
    """Whether it may have totals and notes, as text and workbooks do."""


@dataclass(frozen=True)
class RawTable:
    """Only `names`, `unnamed` and `layout` are for use outside this package."""

    names: tuple[str, ...]
    unnamed: frozenset[str]
    layout: Layout
    options: ReadOptions
    titles: list[str]
    files: list[File]
    sections: list[Section]
    kept: bool
    marks: frozenset[DecimalMark]
    points_by_custom: bool
    """Whether the files are of a kind that programs write, with decimal points."""
    notices: list[Notice]


def open_table(file: BinaryIO, options: ReadOptions, *, max_bytes: int) -> RawTable:
    """Split a file into cells. Its format is told from its content."""
    return _open([("", content_of(file))], options, max_bytes, None)


def open_files(
    paths: Sequence[Path], options: ReadOptions, *, max_bytes: int | None, keep: bool | None = None
) -> RawTable:
    """Files with the same columns, in any order, as one sheet. `max_bytes` bounds each.

    `keep` overrides the choice by size. Parts that are not kept can be pickled.
    """
    if not paths:
        raise InvalidInputError("empty_file", "There is no file to read.")
    labels = [f"{clip(path, 200)}: " if len(paths) > 1 else "" for path in paths]
    contents = list(zip(labels, map(content_at, paths), strict=True))
    return _open(contents, options, sys.maxsize if max_bytes is None else max_bytes, keep)


def open_frame(frame: Any, options: ReadOptions) -> RawTable:
    """A pandas or polars frame. Every row is data, and the rows count from 1."""
    given, body = read_frame(frame)
    titles = named_header(given, options).titles
    names = unique_names([title or f"column_{i}" for i, title in enumerate(titles, 1)])
    return RawTable(
        names=tuple(names),
        unnamed=frozenset(n for n, title in zip(names, titles, strict=True) if is_unnamed(title)),
        layout=Layout(format="frame"),
        options=options,
        titles=titles,
        files=[File("", 0, is_laid_out=False)],
        sections=[Section(0, 0, lambda: body, titles, list(range(len(titles))), body)],
        kept=True,
        marks=marks_of(body.columns),
        points_by_custom=True,
        notices=[],
    )


def _open(
    contents: list[tuple[str, Content]], options: ReadOptions, max_bytes: int, keep: bool | None
) -> RawTable:
    sources: list[Source] = []
    size = 0
    for label, content in contents:
        with _about(label):
            source = open_source(content, options, max_bytes)
        size += source.size
        # What had to be parsed whole to be opened is in memory already.
        fits = size <= KEPT_BYTES or (len(contents) == 1 and source.body is not None)
        kept = fits if keep is None else keep
        sources.append(source if kept else replace(source, body=None))

    if options.decimal is None:
        _check_marks([label for label, _ in contents], sources)

    files, notices = [], []
    sections: list[Section] = []
    names: list[str] = []
    for number, ((label, _), source) in enumerate(zip(contents, sources, strict=True)):
        with _about(label):
            own = _sections(source, number, kept)
            picks = _columns_in_use(own, source.header.titles)
            own_titles = [source.header.titles[i] for i in picks]
            own_names = unique_names([t or f"column_{i}" for i, t in enumerate(own_titles, 1)])
            if not number:
                names, titles = own_names, own_titles
            else:
                picks = [picks[i] for i in _match(own_names, names)]
        sections += [replace(s, index=i, picks=picks) for i, s in enumerate(own, len(sections))]
        files.append(File(label, source.header.first_data_row, source.layout.format in _LAID_OUT))
        notices += [Notice(notice.code, label + notice.message) for notice in source.notices]
    return RawTable(
        names=tuple(names),
        unnamed=frozenset(n for n, title in zip(names, titles, strict=True) if is_unnamed(title)),
        layout=sources[0].layout,
        options=options,
        titles=titles,
        files=files,
        sections=sections,
        kept=kept,
        marks=frozenset().union(*(source.marks for source in sources)),
        points_by_custom=all(
            source.layout.format != "csv" or source.layout.delimiter == "," for source in sources
        ),
        notices=notices,
    )


def _check_marks(labels: list[str], sources: list[Source]) -> None:
    """A column has one decimal mark, so 1.200 must not mean one thing here and another there."""
    label_of = {
        frozenset(source.marks or ({"."} if source.layout.delimiter == "," else ())): label
        for label, source in zip(labels, sources, strict=True)
    }
    point, comma = (label_of.get(frozenset(mark)) for mark in MARKS)
    if point and comma:
        raise InvalidInputError(
            "ambiguous_number",
            f"{comma}This file has decimal commas, unlike {point.removesuffix(': ')}. "
            "Save the files alike, or set decimal= if one mark holds for all.",
        )


def _sections(source: Source, file: int, kept: bool) -> list[Section]:
    titles, body = source.header.titles, source.body
    if kept and body is not None:
        pieces: list[Piece] = [lambda: body]
    elif kept and source.layout.format == "parquet":  # slices would decode a row group again
        pieces = source.cut(source.size)
    elif kept:
        shared = min(PART_BYTES, max(source.size // THREADS, _LEAST_SHARED_BYTES))
        pieces = source.cut(max(shared, len(titles) * _KEPT_COLUMN_BYTES))
    else:
        pieces = source.cut(PART_BYTES)
    sections = [Section(0, file, piece, titles, list(range(len(titles)))) for piece in pieces]
    return list(in_parallel(Section.keep, sections)) if kept else sections


def _columns_in_use(sections: list[Section], titles: list[str]) -> list[int]:
    """All but those that have neither a title nor a value."""
    empty = {i for i, title in enumerate(titles) if not title}
    for section in sections:
        if empty:
            columns = section.read().columns
            empty = {i for i in empty if columns[i].blank().all()}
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
