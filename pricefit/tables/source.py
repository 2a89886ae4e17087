"""What the reader of each file format hands over."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from pricefit.errors import Notice
from pricefit.options.reading import DecimalMark, ReadOptions
from pricefit.tables.cells import Body, Cells
from pricefit.tables.header import Header
from pricefit.tables.layout import Layout
from pricefit.tables.names import tidy
from pricefit.tables.numbers import MARKS
from pricefit.tables.refusals import wrong_column_count

Piece = Callable[[], Body]
"""Reads some of a file's rows. It can be pickled if the file's content can."""

_CELLS = 100
_PROOFS = {
    mark: re.compile(
        rf"^ *-?[^\w.,]?(?:(?:0|[0-9]{{4,}})[{mark}][0-9]+"
        rf"|[0-9]+(?:[., ][0-9]{{3}})*[{mark}](?:[0-9]{{1,2}}|[0-9]{{4,}}))(?: ?[^0-9\n]{{1,4}})?$",
        re.MULTILINE,
    )
    for mark in MARKS
}


@dataclass(frozen=True)
class Source:
    layout: Layout
    header: Header
    size: int
    """About how many bytes the table takes."""
    cut: Callable[[int], list[Piece]]
    """The rows in one or more pieces of about so many bytes."""
    marks: frozenset[DecimalMark]
    """The decimal marks that the first rows show beyond doubt."""
    body: Body | None = None
    """All the rows, if they had to be read to find the columns."""
    notices: list[Notice] = field(default_factory=list)


def named_header(names: list[str], options: ReadOptions) -> Header:
    """For formats that name their columns themselves and have no title rows."""
    if options.columns and len(options.columns) != len(names):
        raise wrong_column_count(len(options.columns), len(names))
    return Header([tidy(name) for name in options.columns or names], 0, 0)


def marks_of(columns: list[Cells]) -> frozenset[DecimalMark]:
    """For formats that store numbers as such, the marks of those that were typed as text."""
    words = (cells.words.head(2 * _CELLS) for cells in columns if cells.words is not None)
    return shown_marks(series.drop_nulls().to_list() for series in words)


def shown_marks(columns: Iterable[Sequence[str]]) -> frozenset[DecimalMark]:
    """The marks that a good share of some column's cells prove. A stray cell proves nothing."""
    shown: set[DecimalMark] = set()
    for cells in columns:
        text = "\n".join(cell for cell in cells[:_CELLS] if len(cell) < 40)
        for mark in MARKS:
            if mark in text and mark not in shown:
                proofs = len(_PROOFS[mark].findall(text))
                if proofs and 5 * proofs >= len(cells[:_CELLS]):
                    shown.add(mark)
    return frozenset(shown)
