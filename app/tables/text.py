"""Delimited and space-aligned text: from its first lines to a plan for parsing the rest."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice, zip_longest

import numpy as np
import polars as pl

from app.tables.cells import SAMPLE_ROWS, check_size
from app.tables.content import Content
from app.tables.delimited import Plan, parse
from app.tables.dialect import NO_DELIMITER, Dialect, find_dialect
from app.tables.formats import DecimalMark
from app.tables.header import Row, find_header
from app.tables.names import names_postcodes
from app.tables.options import Layout, ReadOptions
from app.tables.repair import records, unsplittable
from app.tables.source import Source, shown_marks

_HEAD_BYTES = 1 << 16
_LEAST_HEAD_LINES = 8
_BARE_RETURN = re.compile(rb"\r[^\n]")
_WHOLE = re.compile(r"(?: *-?(?:0|[1-9][0-9]{0,17})\n|\n)*+")
_PLAIN = re.compile(r"(?: *-?(?:(?:0|[1-9][0-9]*)\.?[0-9]*+|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\n|\n)*+")
_LEADING_ZERO = re.compile(r"^ *0[0-9]", re.MULTILINE)
_WORD = r'"(?:[^"]|"")*"|\S+'
_PHRASE = r'"(?:[^"]|"")*"|\S+(?: \S+)*'


def read_text(content: Content, encoding: str, options: ReadOptions, max_bytes: int) -> Source:
    if _BARE_RETURN.search(content.data[:_HEAD_BYTES]):
        unified = content.data[:].replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n")
        content = Content(unified.replace(b"\r", b"\n"))
    lines = _first_lines(content, options)
    dialect = find_dialect(lines, options)
    delimiter = None if dialect.delimiter == NO_DELIMITER else dialect.delimiter
    if delimiter == " ":
        content, dialect = _aligned_to_tabs(content, lines), Dialect("\t")
        lines = _first_lines(content, options)

    try:
        found = list(islice(records(lines, dialect), (options.skip_rows or 0) + SAMPLE_ROWS))
    except csv.Error:
        raise unsplittable("A line near the top") from None
    head = [record.cells for record in found]
    check_size(0, max(map(len, head), default=0), max_bytes)
    header = find_header(head, options)
    width = len(header.titles)
    if len(content.data) * width > max_bytes:  # otherwise there cannot be too many lines
        rows = sum(np.count_nonzero(block == ord("\n")) for block in content.blocks())
        check_size(int(rows), width, max_bytes)

    data = head[header.first_data_row :]
    marks = shown_marks(data)
    plan = Plan(
        dialect,
        header,
        skip_lines=sum(record.lines for record in found[: header.first_data_row]),
        types=_guess_types(header.titles, data, options.decimal, delimiter == "," not in marks),
        head=data,
        irregular=dialect.escape is not None
        or any(f"{dialect.delimiter} {dialect.quote}" in line for line in lines),
    )
    layout = Layout(format="csv", encoding=encoding, delimiter=delimiter)
    return Source(layout, header, parse(content, plan), marks)


def _first_lines(content: Content, options: ReadOptions) -> list[str]:
    skipped = options.skip_rows or 0
    end = count = 0
    while end < len(content.data) and count < skipped + 2 * SAMPLE_ROWS:
        if end > _HEAD_BYTES and count >= skipped + _LEAST_HEAD_LINES:
            break
        start, end = end, content.data.find(b"\n", end) + 1 or len(content.data)
        count += end - start > 2 or end > _HEAD_BYTES or len(content.data) < _HEAD_BYTES
    return io.StringIO(content.data[:end].decode(), newline="").readlines()


def _aligned_to_tabs(content: Content, head: list[str]) -> Content:
    """Single spaces separate cells too, unless only wider gaps make even rows."""

    def evenness(pattern: str) -> int:
        widths = [len(re.findall(pattern, line)) for line in head[:30]]
        return max((widths.count(width) for width in widths if width > 1), default=0)

    cell = max(_WORD, _PHRASE, key=evenness)
    lines = pl.Series([content.data[:].decode()]).str.split("\n").explode()
    tabbed = lines.str.extract_all(cell).list.join("\t")
    return Content(tabbed.str.join("\n").item().encode())


def _guess_types(
    titles: list[str], rows: Sequence[Row], decimal: DecimalMark | None, points_are_decimal: bool
) -> list[type[pl.DataType]]:
    """Columns that start with plain numbers are parsed as numbers, which is much the fastest.

    The parser fails on a cell that is anything else, so a guess never changes the result.
    """
    points_are_decimal = decimal == "." or (points_are_decimal and decimal is None)

    def guess(title: str, cells: Row) -> type[pl.DataType]:
        text = "\n".join(cells) + "\n"
        if not _PLAIN.fullmatch(text) or not text.strip():
            return pl.String
        if _WHOLE.fullmatch(text):
            if names_postcodes(title):
                return pl.String
            return pl.Float64 if points_are_decimal else pl.Int64
        if _LEADING_ZERO.search(text) or decimal == ",":
            return pl.String
        return pl.Float64 if points_are_decimal or shown_marks([cells]) else pl.String

    columns = list(zip_longest(*rows, fillvalue=""))
    return [guess(title, columns[i] if i < len(columns) else ()) for i, title in enumerate(titles)]
