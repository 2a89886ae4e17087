"""Subtotals and unlabelled totals, told by their numbers: each is the sum of the rows above."""

import math
import re
from functools import partial
from typing import NamedTuple

import numpy as np

from pricefit.options.reading import DecimalMark
from pricefit.parallel import Mapper
from pricefit.tables.amounts import parse_numbers
from pricefit.tables.cells import FEW_CELLS, Body, Cells, Floats, Positions, Tally
from pricefit.tables.days import parse_dates
from pricefit.tables.digest import Form
from pricefit.tables.footer import TOTAL_WORDS, EndRow
from pricefit.tables.numbers import MARKS, is_blank, is_number, split_amount
from pricefit.tables.section import Cell, Section

# More rows than this with Total in their name are a value, such as a brand.
MOST_SUSPECTS = 10_000

_LABEL = re.compile(rf"(?i)^\s*{TOTAL_WORDS}(?:$|[\s:])|\s{TOTAL_WORDS}[\s:]*$")
_CERTAIN = re.compile(
    r"(?i)\b(?:sub[- ]?total|grand total|zwischensumme|sous-total)s?\b|^小[計计]$"
)
_SUMMED_COLUMNS = 50
_TOLERANCE = 1e-4


class Suspect(NamedTuple):
    """A row that may be a total."""

    cell: Cell
    """Its label, which is empty if it has none."""
    columns: list[int]
    """Where it has numbers."""
    least_addends: int = 0
    """For the last row: how many numbers it must be the sum of."""


def labelled(body: Body, section: int) -> list[Suspect]:
    """The rows that have numbers beside a label such as Subtotal or Austin Total."""
    labels: dict[int, str] = {}
    for cells in body.columns:
        for row in _rows_with_label(cells)[: MOST_SUSPECTS + 1].tolist():
            labels.setdefault(row, cells.at(row))
    rows_and_labels = sorted(labels.items())
    if len(labels) > MOST_SUSPECTS:
        return [Suspect(Cell(section, 0, ""), [])] * len(labels)
    return [
        Suspect(Cell(section, int(body.row_numbers[row]), label), columns)
        for row, label in rows_and_labels
        if (columns := _number_columns(body, row))
    ]


def unlabelled(lines: list[EndRow]) -> Suspect | None:
    """The last row, if it has no text but a label, and numbers as large as a sum's."""
    if len(lines) < 4:
        return None
    last, *above = lines
    texts, columns, gaps, large = [], [], False, False
    for column in range(len(last.body.columns)):
        if is_number(cell := last.at(column)):
            cells = [line.at(column) for line in above]
            fits = {_is_large(cell, cells, mark) for mark in MARKS}
            if fits == {False}:
                return None
            large = large or True in fits
            columns.append(column)
        elif is_blank(cell):
            gaps = gaps or all(line.at(column) for line in above)
        else:
            texts.append(cell)
    if not columns or len(texts) > 1 or not (large or gaps):
        return None
    # 1, 2, 3, 6 may well be data, unless the row also lacks what the others have.
    return Suspect(last.cell("".join(texts)), columns, 3 if gaps and not texts else 5)


@np.errstate(all="ignore")
def confirm(
    suspects: list[Suspect], last: Suspect | None, sections: list[Section], mapper: Mapper
) -> list[Cell]:
    """Those of a file's `suspects`, and of its `last` row, that are totals."""
    rows = [*suspects, last] if last else suspects
    columns = sorted({column for row in rows for column in row.columns})[:_SUMMED_COLUMNS]
    starts: dict[int, list[int]] = {}
    for row in rows:
        starts.setdefault(row.cell.section, []).append(row.cell.row)
    # By suspect, decimal mark and column: its own numbers, and the other rows' sum so far.
    own, sums, addends = [], [], []
    total, count = np.zeros((2, len(MARKS), len(columns)))
    for values, summed, counted in mapper(partial(_add_up, columns, starts), sections):
        own.append(values)
        sums.append(total + summed[:-1])
        addends.append(count + counted[:-1])
        total, count = total + summed[-1], count + counted[-1]
    values, so_far, counts = map(np.concatenate, (own, sums, addends))
    in_run, run_counts = (np.diff(each, axis=0, prepend=0) for each in (so_far, counts))

    def matches(expected: Floats, counts: Floats, share: float, least: int) -> list[bool]:
        """A labelled row may hold counts or averages too, so only a share need be sums."""
        equal = np.isclose(values, expected, rtol=_TOLERANCE, atol=1e-9)
        enough = equal.sum(axis=2) >= share * (~np.isnan(values)).sum(axis=2)
        telling = (equal & (values != 0) & (counts >= least)).any(axis=2)
        return (enough & telling).any(axis=1).tolist()

    def either(least: int) -> list[bool]:
        both = matches(in_run, run_counts, 0.5, least), matches(so_far, counts, 0.5, least)
        return [any(pair) for pair in zip(*both, strict=True)][: len(suspects)]

    found = either(1)
    if not any(either(2)) or 2 * sum(found) <= len(suspects):  # by chance
        found = [False] * len(suspects)
    totals = [
        suspect.cell
        for suspect, is_sum in zip(suspects, found, strict=True)
        if is_sum or _CERTAIN.search(suspect.cell.text)
    ]
    if last and matches(so_far, counts, 1, last.least_addends)[-1]:
        totals.append(last.cell)
    return totals


@np.errstate(all="ignore")
def _add_up(
    columns: list[int], starts: dict[int, list[int]], section: Section
) -> tuple[Floats, Floats, Floats]:
    """The suspects' numbers; the sums and counts of the rest, above each and above the end."""
    body = section.read()
    at = np.searchsorted(body.row_numbers, starts.get(section.index, []))
    ends = np.append(at, len(body.row_numbers))
    own = np.empty((len(at), len(MARKS), len(columns)))
    sums, counts = np.empty((2, len(ends), len(MARKS), len(columns)))
    for i, column in enumerate(columns):
        parsed = body.columns[column].once(parse_numbers)
        for mark in range(len(MARKS)):
            values = parsed.values(mark)
            own[:, mark, i] = values[at]
            others = np.append(0, np.nan_to_num(values))
            others[at + 1] = 0
            sums[:, mark, i], counts[:, mark, i] = (
                others.cumsum()[ends],
                (others != 0).cumsum()[ends],
            )
    return own, sums, counts


def _rows_with_label(cells: Cells) -> Positions:
    """What was worked out to type the column mostly shows that there are none."""
    parsed = cells.known(parse_numbers) or cells.known(parse_dates)
    tally = cells.known(Tally.of_cells)
    if (
        cells.words is None
        or (parsed and not any(map(_may_be_label, parsed.forms)))
        or (tally and len(tally.texts) < FEW_CELLS and not any(map(_LABEL.search, tally.texts)))
    ):
        return np.arange(0)
    return cells.words.str.contains(_LABEL.pattern).arg_true().to_numpy()


def _may_be_label(form: Form) -> bool:
    """2019 Total reads as a number with a unit."""
    unread = form.origin == "words" and not any(form.readings)
    return unread or _LABEL.search(f"0 {form.unit}") is not None


def _number_columns(body: Body, row: int) -> list[int]:
    cells = (column.at(row) for column in body.columns[: 2 * _SUMMED_COLUMNS])
    return [i for i, cell in enumerate(cells) if is_number(cell)]


def _is_large(cell: str, above: list[str], mark: DecimalMark) -> bool | None:
    """Whether a cell could be the sum of these and more. None where zeros or signs hide that."""
    total, *values = (a.value(mark) if a else math.nan for a in map(split_amount, [cell, *above]))
    values = [value for value in values if not math.isnan(value)]
    if not math.isnan(total) and (min(values, default=0) < 0 or not any(values)):
        return None
    return total >= sum(values) * (1 - _TOLERANCE)
