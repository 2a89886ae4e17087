"""Opening a file of any format as named columns of cells."""

from dataclasses import dataclass
from typing import BinaryIO

from app.errors import InvalidInputError, Notice
from app.tables.cells import Cells, Positions
from app.tables.content import Content, gunzip, to_utf8
from app.tables.formats import DecimalMark
from app.tables.header import is_unnamed
from app.tables.names import unique_names
from app.tables.options import Layout, ReadOptions
from app.tables.parquet import read_parquet
from app.tables.records import JSON_START, read_json
from app.tables.source import Source
from app.tables.text import read_text
from app.tables.trim import trim
from app.tables.workbook import read_workbook

_USUAL_ENCODINGS = ("ascii", "utf", "cp1252", "iso8859-1")
_MARKUP = (b"<!doctype", b"<html", b"<?xml", b"<table", b"%pdf-", b"{\\rtf")


@dataclass(frozen=True)
class Sheet:
    """Only `names`, `unnamed` and `layout` are for use outside this package."""

    names: tuple[str, ...]
    unnamed: frozenset[str]
    layout: Layout
    options: ReadOptions
    titles: list[str]
    cells: dict[str, Cells]
    row_numbers: Positions
    ragged: dict[int, str]
    marks: frozenset[DecimalMark]
    notices: list[Notice]


def open_sheet(file: BinaryIO, options: ReadOptions, *, max_bytes: int) -> Sheet:
    """Split a file into cells. Its format is told from its content."""
    content = Content.of(file)
    packed = content.data[:2] == b"\x1f\x8b"
    source = _read(gunzip(content, max_bytes) if packed else content, options, max_bytes)
    header = source.header
    body, notices = trim(source.body, header.titles)
    if options.encoding is None and not (source.layout.encoding or "utf").startswith(
        _USUAL_ENCODINGS
    ):
        message = (
            f"The file was read as {source.layout.encoding}. If letters or signs look wrong, "
            "name its encoding with encoding=, or save it as UTF-8."
        )
        notices.insert(0, Notice("encoding_guessed", message))
    if header.has_units:
        message = f"Row {header.first_data_row} holds units: left out."
        notices.insert(0, Notice("units_row", message))

    columns = [
        (title, cells)
        for title, cells in zip(header.titles, body.columns, strict=True)
        if title or not cells.blank().all()
    ]
    titles = [title for title, _ in columns]
    names = unique_names([title or f"column_{i}" for i, title in enumerate(titles, 1)])
    found = {
        "gzip": packed,
        "header": header.row is not None,
        "skip_rows": header.first_data_row if header.row is None else header.row,
    }
    return Sheet(
        names=tuple(names),
        unnamed=frozenset(n for n, title in zip(names, titles, strict=True) if is_unnamed(title)),
        layout=source.layout.model_copy(update=found),
        options=options,
        titles=titles,
        cells={name: cells for name, (_, cells) in zip(names, columns, strict=True)},
        row_numbers=body.row_numbers,
        ragged=body.ragged,
        marks=source.marks,
        notices=source.notices + notices,
    )


def _read(content: Content, options: ReadOptions, max_bytes: int) -> Source:
    start = content.data[:8]
    if not start:
        raise InvalidInputError("empty_file", "The file is empty.")
    if start.startswith(b"PK\x03\x04"):
        return read_workbook(content.data[:], "xlsx", options, max_bytes)
    if start == b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1":
        return read_workbook(content.data[:], "xls", options, max_bytes)
    if start.startswith(b"PAR1\x15") or start[:4] == content.data[-4:] == b"PAR1":
        return read_parquet(content, options, max_bytes)
    content, encoding = to_utf8(content, options.encoding)
    start = content.data[:1024]
    if start.lstrip().lower().startswith(_MARKUP):
        raise InvalidInputError(
            "unsupported_format",
            "The file is a web page or a document, not a table. Save the table as CSV or xlsx.",
        )
    if JSON_START.match(start):
        return read_json(content.data[:], encoding, options, max_bytes)
    return read_text(content, encoding, options, max_bytes)
