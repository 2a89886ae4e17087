"""The slow, forgiving parser, for text with ragged rows or stray quotes."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pricefit.errors import InvalidInputError, counted
from pricefit.tables.formats.dialect import Dialect

# Each unclosed quote is followed to its end before it is given up, so their number is bounded.
_MOST_UNCLOSED = 100


class Record(NamedTuple):
    cells: list[str]
    lines: int
    unclosed: bool = False


def records(lines: list[str], dialect: Dialect) -> Iterator[Record]:
    """A quote that is never properly closed spoils its own line, not those after it."""
    start = end = unclosed = 0

    def feed() -> Iterator[str]:
        nonlocal end
        while end < len(lines):
            end += 1
            yield lines[end - 1]

    reader = dialect.split(feed())
    while start < len(lines):
        try:
            cells = next(reader)
            sound = (end == start + 1 < len(lines)) or _is_well_quoted(lines[start:end], dialect)
        except csv.Error:
            if end == start + 1:
                raise
            sound = False
        if sound:
            yield Record(cells, end - start)
        else:
            if (unclosed := unclosed + 1) > _MOST_UNCLOSED:
                raise csv.Error
            yield Record(lines[start].rstrip("\r\n").split(dialect.delimiter), 1, unclosed=True)
            end = start + 1
            reader = dialect.split(feed())
        start = end


def rewrite(
    data: bytes, dialect: Dialect, width: int, needed: int, lines_above: Callable[[], int]
) -> tuple[bytes, dict[int, str]]:
    """The rows as regular CSV under one line of padding, and the faults by position."""
    lines = io.StringIO(data.decode(), newline="").readlines()
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow([""] * width)
    ragged = {}
    line = 0
    try:
        for row, (cells, length, unclosed) in enumerate(records(lines, dialect)):
            line += length
            if unclosed:
                ragged[row] = "has a quote that is never closed"
            if len(cells) != width:
                overflows = "".join(cells[width:]).strip()
                if overflows or len(cells) < needed:
                    ragged.setdefault(row, wrong_width(len(cells), width))
                if overflows:
                    cells[width - 1] = dialect.delimiter.join(cells[width - 1 :])
                cells = cells[:width] + [""] * (width - len(cells))
            writer.writerow(cells)
    except csv.Error:
        raise unsplittable(f"Line {lines_above() + line + 1:,}") from None
    return out.getvalue().encode(), ragged


def wrong_width(found: int, expected: int) -> str:
    return f"has {counted(found, 'cell')} where the header has {expected:,}"


def unsplittable(subject: str) -> InvalidInputError:
    return InvalidInputError(
        "malformed_file",
        f"{subject} cannot be split into cells: it has unbalanced quotes, "
        f"or a cell of more than {csv.field_size_limit():,} characters.",
    )


def _is_well_quoted(lines: list[str], dialect: Dialect) -> bool:
    unpadded = [re.sub(f"{dialect.quote} +", dialect.quote, line) for line in lines]
    try:
        list(dialect.split(unpadded, strict=True))
    except csv.Error as error:
        # Text after a closing quote harms nothing while the record keeps to its line.
        return len(lines) == 1 and "end of data" not in str(error)
    return True
