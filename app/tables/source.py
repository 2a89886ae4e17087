"""What the reader of each file format hands over."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from app.errors import Notice
from app.tables.cells import Body
from app.tables.formats import DecimalMark
from app.tables.header import Header, Row
from app.tables.numbers import MARKS
from app.tables.options import Layout

_PROOFS = {
    mark: re.compile(
        rf"\n *-?(?:[0-9]+[{mark}](?:[0-9]{{1,2}}|[0-9]{{4,}})|(?:0|[0-9]{{4,}})[{mark}][0-9]+"
        rf"|[1-9][0-9]{{0,2}}(?:[., ][0-9]{{3}})+[{mark}][0-9]{{1,2}}) *\n"
    )
    for mark in MARKS
}


@dataclass(frozen=True)
class Source:
    layout: Layout
    header: Header
    body: Body
    marks: frozenset[DecimalMark] = frozenset()
    """The decimal marks that the first rows show beyond doubt."""
    notices: list[Notice] = field(default_factory=list)


def shown_marks(rows: Sequence[Row]) -> frozenset[DecimalMark]:
    text = "\n".join(["", *map("\n".join, rows), ""])
    return frozenset(mark for mark in MARKS if mark in text and _PROOFS[mark].search(text))
