"""What the reader of each file format hands over."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from app.errors import Notice
from app.tables.cells import Body
from app.tables.formats import DecimalMark
from app.tables.header import Header
from app.tables.numbers import MARKS
from app.tables.options import Layout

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
    body: Body
    marks: frozenset[DecimalMark] = frozenset()
    """The decimal marks that the first rows show beyond doubt."""
    notices: list[Notice] = field(default_factory=list)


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
