"""Leaving out the rows that are not data: empty ones, repeated headers, totals and footnotes."""

import re

import numpy as np

from app.errors import Notice
from app.tables.cells import Body, Positions
from app.tables.header import is_value
from app.tables.names import name_key
from app.tables.numbers import is_blank, is_spreadsheet_error
from app.tables.wording import counted, quote

_FOOTER_ROWS = 10
_TOTAL = re.compile(
    r"(?:(?:grand |sub-?)?totals?|sum|average|mean|gesamt(?:summe|ergebnis)?|summe|totale|totaal"
    r"|total (?:general|général|geral)|suma|soma|razem|итого|всего|合計|合计|总计)"
    r"\b(?: ?\(.*\))? ?:?"
)
# What may well be a value, such as a town, in a row that is otherwise blank.
_NAME = re.compile(r"\w[\w.'-]*(?: \w[\w.'-]*)?")


def trim(body: Body, titles: list[str]) -> tuple[Body, list[Notice]]:
    body = body.without(_empty_rows(body))
    notices = []
    repeats = _repeated_headers(body, titles)
    if len(repeats):
        message = (
            f"Left out {counted(len(repeats), 'row')} repeating the header, "
            f"first at row {body.row_numbers[repeats[0]]:,}."
        )
        notices.append(Notice("repeated_header", message))
        body = body.without(repeats)
    end = rows = len(body.row_numbers)
    while end > max(1, rows - _FOOTER_ROWS) and (notice := _footer(body, end - 1)):
        notices.append(notice)
        end -= 1
    return body.without(np.arange(end, rows)), notices


def _empty_rows(body: Body) -> Positions:
    if any(c.numbers is not None and not c.numbers.has_nulls() for c in body.columns):
        return np.arange(0)
    rows = np.flatnonzero(body.columns[-1].blank())
    for cells in body.columns[:-1]:
        if len(rows):
            rows = rows[cells.take(rows).blank()]
    return rows


def _repeated_headers(body: Body, titles: list[str]) -> Positions:
    named = [(title, c.words) for title, c in zip(titles, body.columns, strict=True) if title]
    rows = None
    for title, words in named:
        if words is None or len(named) < 2:
            return np.arange(0)
        if rows is None:
            rows = words.str.contains(title, literal=True).arg_true().to_numpy().astype(np.int64)
        if len(rows):
            same = words.gather(rows).str.strip_chars(" \ufeff") == title
            rows = rows[same.fill_null(False).to_numpy()]
    return np.arange(0) if rows is None else rows


def _footer(body: Body, row: int) -> Notice | None:
    """Why this row, with no data below it, is not data either."""
    column = next((i for i, cells in enumerate(body.columns) if cells.at(row)), 0)
    label, words = body.columns[column].at(row), body.columns[column].words
    if words is None or len(body.columns) < 2 or is_value(label):
        return None
    number = int(body.row_numbers[row])
    rest = [cell for cells in body.columns[column + 1 :] if not is_blank(cell := cells.at(row))]
    among_numbers = body.columns[column].numbers is not None
    # Total is also a brand and Average a grade, but then other rows have it too.
    if (words == words[row]).sum() > 1:
        return None
    if (_TOTAL.match if among_numbers else _TOTAL.fullmatch)(name_key(label)) and all(
        is_value(cell) or is_spreadsheet_error(cell) for cell in rest
    ):
        return Notice("total_row", f"Row {number:,} ({quote(label)}) is a total: left out.")
    notes = [] if rest else [label] if number in body.ragged else _lone_cells_after_gap(body, row)
    if any(among_numbers or not _NAME.fullmatch(note) for note in notes):
        return Notice("footnote", f"Row {number:,} ({quote(label)}) is a footnote: left out.")
    return None


def _lone_cells_after_gap(body: Body, row: int) -> list[str]:
    """The cells from the last empty row down to `row`, if each row has only one."""
    notes = []
    for i in range(row, max(0, row - _FOOTER_ROWS), -1):
        note, *others = [cell for cells in body.columns if (cell := cells.at(i))] or [""]
        if others or is_value(note):
            break
        notes.append(note)
        if body.row_numbers[i] - body.row_numbers[i - 1] > 1:
            return notes
    return []
