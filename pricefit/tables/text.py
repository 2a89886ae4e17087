"""Delimited and space-aligned text: from its first lines to a plan for parsing the rest."""

import csv
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, zip_longest

import polars as pl

from pricefit.options.reading import ReadOptions
from pricefit.tables.cells import SAMPLE_ROWS
from pricefit.tables.content import BLOCK_BYTES, Content
from pricefit.tables.cuts import cut, line_end, with_line_feeds
from pricefit.tables.delimited import Plan, parse
from pricefit.tables.dialect import NO_DELIMITER, Dialect, find_dialect
from pricefit.tables.guess import guess_columns
from pricefit.tables.header import find_header
from pricefit.tables.layout import Layout
from pricefit.tables.refusals import check_size
from pricefit.tables.repair import records, unsplittable
from pricefit.tables.source import Piece, Source, shown_marks
from pricefit.tables.unpack import text_start

_HEAD_BYTES = 1 << 16
_LEAST_HEAD_LINES = 8
_WORD = r'"(?:[^"]|"")*"|\S+'
_PHRASE = r'"(?:[^"]|"")*"|\S+(?: \S+)*'


def read_text(content: Content, encoding: str, options: ReadOptions, max_bytes: int) -> Source:
    content = with_line_feeds(content)
    lines = _first_lines(content, options)
    dialect = find_dialect(lines, options)
    delimiter = None if dialect.delimiter == NO_DELIMITER else dialect.delimiter
    if delimiter == " ":
        content, dialect = content.converted(_Tabs.fitting(lines)), Dialect("\t")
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
    by_custom = delimiter == "," and "," not in marks
    titles = header.titles
    plan = Plan(
        dialect,
        guess_columns(titles, columns, options.decimal, by_custom=by_custom),
        needed=next((i for i in range(len(titles), 0, -1) if titles[i - 1]), len(titles)),
        max_bytes=max_bytes,
        irregular=dialect.escape is not None
        or any(f"{dialect.delimiter} {dialect.quote}" in line for line in lines),
    )
    above = lines[: sum(record.lines for record in found[: header.first_data_row])]
    start = text_start(content) + len("".join(above).encode())

    # Short cells take more room as numbers than as text.
    growth = max(1, 8 * len(titles) * len(lines) / sum(map(len, lines)))

    def pieces(size: int) -> list[Piece]:
        spans = cut(content, start, math.ceil(size / growth), dialect)
        return [partial(parse, content, plan, *span) for span in spans]

    layout = Layout(format="csv", encoding=encoding, delimiter=delimiter)
    return Source(layout, header, int(growth * content.size), pieces, marks)


def _first_lines(content: Content, options: ReadOptions) -> list[str]:
    skipped = options.skip_rows or 0
    head = content.read(text_start(content), _HEAD_BYTES)
    end = count = 0
    while count < skipped + 2 * SAMPLE_ROWS:
        if end > _HEAD_BYTES and count >= skipped + _LEAST_HEAD_LINES:
            break
        if head.find(b"\n", end) < 0:
            start = text_start(content)
            head = content.read(start, line_end(content, start + 2 * len(head)))
        if end == len(head):
            break
        start, end = end, head.find(b"\n", end) + 1 or len(head)
        count += end - start > 2 or end > _HEAD_BYTES  # empty lines are no sample
    return io.StringIO(head[:end].decode(), newline="").readlines()


@dataclass(frozen=True)
class _Tabs:
    """Puts tabs between the cells of space-aligned text."""

    cell: str

    @classmethod
    def fitting(cls, head: list[str]) -> _Tabs:
        """Single spaces separate cells too, unless only wider gaps make even rows."""

        def evenness(pattern: str) -> int:
            widths = [len(re.findall(pattern, line)) for line in head[:30]]
            return max((widths.count(width) for width in widths if width > 1), default=0)

        gaps = sum("  " in line.strip() for line in head[:30])
        return cls(max(_WORD, _PHRASE, key=evenness) if 2 * gaps > len(head[:30]) else _WORD)

    def __call__(self, content: Content) -> Iterator[bytes]:
        for span in cut(content, text_start(content), 16 * BLOCK_BYTES):
            lines = pl.Series(content.read(*span).decode().split("\n"))
            yield lines.str.extract_all(self.cell).list.join("\t").str.join("\n").item().encode()
