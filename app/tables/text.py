"""Delimited and space-aligned text: from its first lines to a plan for parsing the rest."""

import csv
import io
import re
from itertools import islice, zip_longest

import numpy as np
import polars as pl

from app.tables.cells import SAMPLE_ROWS, check_size
from app.tables.content import Content
from app.tables.delimited import Plan, parse
from app.tables.dialect import NO_DELIMITER, Dialect, find_dialect
from app.tables.guess import guess_columns
from app.tables.header import find_header
from app.tables.options import Layout, ReadOptions
from app.tables.repair import records, unsplittable
from app.tables.source import Source, shown_marks

_HEAD_BYTES = 1 << 16
_LEAST_HEAD_LINES = 8
_BARE_RETURN = re.compile(rb"\r[^\n]")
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
    # Unquoted commas (1,200) make rows longer than their header, just as row names do.
    row_names = delimiter != "," or all(line.startswith('"') for line in lines[-1:])
    header = find_header(head, options, row_names=row_names)
    width = len(header.titles)
    if len(content.data) * width > max_bytes:  # otherwise there cannot be too many lines
        rows = sum(np.count_nonzero(block == ord("\n")) for block in content.blocks())
        check_size(int(rows), width, max_bytes)

    columns = list(zip_longest(*head[header.first_data_row :], fillvalue=""))
    marks = shown_marks(columns)
    by_custom = delimiter == "," and "," not in marks
    plan = Plan(
        dialect,
        header,
        skip_lines=sum(record.lines for record in found[: header.first_data_row]),
        guesses=guess_columns(header.titles, columns, options.decimal, by_custom=by_custom),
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
        count += end - start > 2 or end > _HEAD_BYTES  # empty lines are no sample
    return io.StringIO(content.data[:end].decode(), newline="").readlines()


def _aligned_to_tabs(content: Content, head: list[str]) -> Content:
    """Single spaces separate cells too, unless only wider gaps make even rows."""

    def evenness(pattern: str) -> int:
        widths = [len(re.findall(pattern, line)) for line in head[:30]]
        return max((widths.count(width) for width in widths if width > 1), default=0)

    gaps = sum("  " in line.strip() for line in head[:30])
    cell = max(_WORD, _PHRASE, key=evenness) if 2 * gaps > len(head[:30]) else _WORD
    lines = pl.Series([content.data[:].decode()]).str.split("\n").explode()
    tabbed = lines.str.extract_all(cell).list.join("\t")
    return Content(tabbed.str.join("\n").item().encode())
