"""Labelled totals and footnotes under a table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice, pairwise

from pricefit.parallel import Mapper
from pricefit.tables.cells import Body
from pricefit.tables.header import is_value
from pricefit.tables.names import name_key
from pricefit.tables.numbers import is_blank, is_spreadsheet_error
from pricefit.tables.section import Cell, Section

# In syntax common to `re` and polars.
TOTAL_WORDS = (
    r"(?:(?:grand |sub[- ]?)?totals?|sum|gesamt(?:summe|ergebnis)?|(?:zwischen)?summe|totale|totaal"
    r"|total (?:general|général|geral)|sous-total|suma|soma|razem|итого|всего|[合小][計计]|总计)"
)
_TOTAL = re.compile(rf"(?:{TOTAL_WORDS}|average|mean)\b(?: ?\(.*\))? ?:?")
# What may well be a value, such as a town, in a row that is otherwise blank.
_NAME = re.compile(r"\w[\w.'-]*(?: \w[\w.'-]*)?")
_FOOTER_ROWS = 10


@dataclass(frozen=True)
class EndRow:
    """A row near the end of a file."""

    section: int
    body: Body
    position: int
    number: int
    """Counting through the file's sections."""

    def at(self, column: int) -> str:
        return self.body.columns[column].at(self.position)

    def cell(self, text: str) -> Cell:
        return Cell(self.section, int(self.body.row_numbers[self.position]), text)

    @cached_property
    def filled(self) -> dict[int, str]:
        return {i: cell for i in range(len(self.body.columns)) if (cell := self.at(i))}


def last_lines(sections: list[Section]) -> list[EndRow]:
    """Enough of a file's rows to judge its end by, the last first."""

    def upwards() -> Iterator[EndRow]:
        offset = 0
        for section in reversed(sections):
            body = section.read()
            offset -= body.span
            for position in range(len(body.row_numbers) - 1, -1, -1):
                yield EndRow(
                    section.index, body, position, offset + int(body.row_numbers[position])
                )

    return list(islice(upwards(), 2 * _FOOTER_ROWS + 1))


def find_footer(
    lines: list[EndRow], sections: list[Section], mapper: Mapper
) -> list[tuple[str, Cell]]:
    """The last rows that are not data, the last first, each as 'total' or 'footnote'."""
    found = []
    for i, line in enumerate(lines[:-1][:_FOOTER_ROWS]):
        if not (kind := _kind(lines[i:])):
            break
        found.append((kind, line, *next(iter(line.filled.items()))))
    if not found:
        return []
    # Total is also a brand and Average a grade, but then other rows have it too.
    count = partial(_count, [(column, label) for _, _, column, label in found])
    counts = [sum(each) for each in zip(*mapper(count, sections), strict=True)]
    end = next((i for i, count in enumerate(counts) if count > 1), len(counts))
    return [(kind, line.cell(label)) for kind, line, _, label in found[:end]]


def _kind(lines: list[EndRow]) -> str | None:
    line = lines[0]
    column = next((i for i in range(len(line.body.columns)) if line.at(i)), 0)
    label = line.at(column)
    if not label or len(line.body.columns) < 2 or is_value(label):
        return None
    rest = [cell for i, cell in line.filled.items() if i > column and not is_blank(cell)]
    above = [cell for other in lines[1:] if not is_blank(cell := other.at(column))]
    among_values = 2 * sum(map(is_value, above)) >= len(above) > 0
    if (_TOTAL.match if among_values else _TOTAL.fullmatch)(name_key(label)) and all(
        is_value(cell) or is_spreadsheet_error(cell) for cell in rest
    ):
        return "total"
    ragged = line.cell(label).row in line.body.ragged
    notes = [] if rest else [label] if ragged else _lone_cells_after_gap(lines)
    return "footnote" if any(among_values or not _NAME.fullmatch(n) for n in notes) else None


def _lone_cells_after_gap(lines: list[EndRow]) -> list[str]:
    """The cells up to the nearest empty row, if each row has only one."""
    notes = []
    for line, above in islice(pairwise(lines), _FOOTER_ROWS):
        note, *others = list(line.filled.values()) or [""]
        if others or is_value(note):
            break
        notes.append(note)
        if line.number - above.number > 1:
            return notes
    return []


def _count(labels: list[tuple[int, str]], section: Section) -> list[int]:
    columns = section.read().columns
    return [
        0 if (words := columns[i].words) is None else int((words.str.strip_chars() == label).sum())
        for i, label in labels
    ]
