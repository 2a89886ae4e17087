"""Delimited and space-aligned text: from its first lines to a plan for parsing the rest."""

import csv
import io
import math
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice, zip_longest

import polars as pl

from pricefit.errors import TooLargeError
from pricefit.options.reading import ReadOptions
from pricefit.tables.cells import SAMPLE_ROWS
from pricefit.tables.formats.content import BLOCK_BYTES, Content
from pricefit.tables.formats.csv_repair import records, unsplittable
from pricefit.tables.formats.csv_rows import Plan, guess_column, parse
from pricefit.tables.formats.dialect import NO_DELIMITER, Dialect, find_dialect
from pricefit.tables.formats.source import Layout, Loads, Source, check_size
from pricefit.tables.formats.text import cut, line_end, text_start
from pricefit.tables.layout.header import find_header
from pricefit.tables.types.number import shown_marks

_HEAD_BYTES = 1 << 16
_LEAST_HEAD_LINES = 8
_LONGEST_LINE = 8 << 20
_WORD = r'"(?:[^"]|"")*"|\S+'
_PHRASE = r'"(?:[^"]|"")*"|\S+(?: \S+)*'


def read_csv(content: Content, encoding: str, options: ReadOptions, max_bytes: int) -> Source:
    _check_lines(content)
    lines = _first_lines(content, options)
    dialect = find_dialect(lines, options)
    delimiter = None if dialect.delimiter == NO_DELIMITER else dialect.delimiter
    if delimiter == " ":
        content, dialect = content.converted(_with_tabs, _cell_pattern(lines[:30])), Dialect("\t")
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

    columns = list(zip_longest(*head[header.first_data_row :], fillvalue=""))
    marks = shown_marks(columns)
    mark = options.decimal or ("." if delimiter == "," and "," not in marks else None)
    titles = header.titles
    columns += [()] * (len(titles) - len(columns))
    plan = Plan(
        dialect,
        [guess_column(title, cells, mark) for title, cells in zip(titles, columns, strict=False)],
        needed=next((i for i in range(len(titles), 0, -1) if titles[i - 1]), len(titles)),
        max_bytes=max_bytes,
        irregular=dialect.escape is not None
        or any(f"{dialect.delimiter} {dialect.quote}" in line for line in lines),
    )
    above = lines[: sum(record.lines for record in found[: header.first_data_row])]
    start = text_start(content) + len("".join(above).encode())

    # Short cells take more room as numbers than as text.
    growth = max(1, 8 * len(titles) * len(lines) / sum(map(len, lines)))

    def split(size: int) -> Loads:
        spans = cut(content, start, math.ceil(size / growth), dialect)
        return [partial(parse, content, plan, *span) for span in spans]

    layout = Layout(format="csv", encoding=encoding, delimiter=delimiter)
    return Source(layout, header, int(growth * content.size), split, marks)


def _check_lines(content: Content) -> None:
    """A few probes refuse a vast cell before the parser spends time and memory on it."""
    for at in range(0, content.size - _LONGEST_LINE, _LONGEST_LINE):
        if line_end(content, at) - at > _LONGEST_LINE:
            line = f"Line {content.lines(0, at) + 1:,}"
            raise TooLargeError("cell_too_long", f"{line} is longer than the limit of 8 MB.")


def _first_lines(content: Content, options: ReadOptions) -> list[str]:
    skipped, start = options.skip_rows or 0, text_start(content)
    end = line_end(content, start + _HEAD_BYTES)
    for _ in range(content.lines(start, end), skipped + _LEAST_HEAD_LINES):
        end = line_end(content, end)
    lines = io.StringIO(content.read(start, end).decode(), newline="")
    return list(islice(lines, skipped + 2 * SAMPLE_ROWS))


def _cell_pattern(head: list[str]) -> str:
    """In space-aligned text, single spaces separate cells unless only wider gaps make even rows."""

    def evenness(pattern: str) -> int:
        widths = [len(re.findall(pattern, line)) for line in head]
        return max((widths.count(width) for width in widths if width > 1), default=0)

    gaps = sum("  " in line.strip() for line in head)
    return max(_WORD, _PHRASE, key=evenness) if 2 * gaps > len(head) else _WORD


def _with_tabs(content: Content, cell: str) -> Iterator[bytes]:
    for span in cut(content, text_start(content), 16 * BLOCK_BYTES):
        lines = pl.Series(content.read(*span).decode().split("\n"))
        yield lines.str.extract_all(cell).list.join("\t").str.join("\n").item().encode()
