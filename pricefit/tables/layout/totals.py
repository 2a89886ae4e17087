"""Rows of totals, told by their label, or by being the sum of the rows above."""

import math
import re
from functools import partial
from itertools import compress, product

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.parallel import Mapper
from pricefit.tables.cells import FEW_CELLS, Cell, Cells, LazyChunk, Mask, RawChunk, factorize_cells
from pricefit.tables.layout.footer import FOOTER_ROWS, Row, is_footnote, is_under_values, last_rows
from pricefit.tables.layout.header import is_value
from pricefit.tables.names import name_key
from pricefit.tables.types.bulk import parse_numbers
from pricefit.tables.types.date_column import parse_dates
from pricefit.tables.types.number import MARKS, is_number, parse_number
from pricefit.tables.types.number_column import convert_numbers
from pricefit.tables.types.patterns import Rule, is_blank, is_spreadsheet_error

# In syntax common to `re` and polars.
_WORDS = (
    r"(?:(?:grand |sub[- ]?)?totals?|sum|gesamt(?:summe|ergebnis)?|(?:zwischen)?summe|totale|totaal"
    r"|total (?:general|général|geral)|sous-total|suma|soma|razem|итого|всего|[合小][計计]|总计)"
)
_LABEL = re.compile(rf"(?i)^\s*{_WORDS}(?:$|[\s:])|\s{_WORDS}[\s:]*$")
_CLOSING_LABEL = re.compile(rf"(?:{_WORDS}|average|mean)\b(?: ?\(.*\))? ?:?")
_CERTAIN_LABEL = re.compile(
    r"(?i)\b(?:sub[- ]?total|grand total|zwischensumme|sous-total)s?\b|^小[計计]$"
)
# In more rows than this, Total is a value, such as a brand.
_MOST_LABELLED = 10_000
_SUMMED_COLUMNS = 50
_TOLERANCE = 1e-4


def labelled_rows(chunk: RawChunk) -> list[Cell]:
    """The rows with a cell such as Subtotal or Austin Total."""
    labels: dict[int, str] = {}
    for cells in chunk.columns:
        if cells.words is not None and _may_have_label(cells):
            for row in cells.words.str.contains(_LABEL.pattern).arg_true().head(_MOST_LABELLED + 1):
                labels.setdefault(row, cells.at(row))
    return [chunk.locate(row, label) for row, label in sorted(labels.items())]


def find_totals(
    chunks: list[LazyChunk], labelled: list[Cell], mapper: Mapper
) -> tuple[dict[Cell, str], list[Cell]]:
    """A file's closing rows, each a `total` by its label or a `footnote`, and the sums above."""
    rows = last_rows(chunks)
    closing: dict[Cell, str] = {}
    while len(rows) > 1 and len(closing) < FOOTER_ROWS:
        last, is_total = rows[0], _has_closing_label(rows)
        # Total is also a brand and Average a grade, but then other rows have it too.
        count = partial(_count_label, last.first, last.label)
        if not (is_total or is_footnote(rows)) or sum(mapper(count, chunks)) > 1:
            break
        closing[rows.pop(0).locate(last.label)] = "total" if is_total else "footnote"
    if len(labelled) > _MOST_LABELLED:
        labelled = []
    labelled = [cell for cell in labelled if rows and cell[:2] <= rows[0].locate()[:2]]
    return closing, sorted(_find_sums(labelled, rows, chunks, mapper)) if rows else []


def _may_have_label(cells: Cells) -> bool:
    """The parsing that typed the column mostly shows that it has none, which spares a search."""
    if parsed := cells.results.get(parse_numbers) or cells.results.get(parse_dates):
        unread = (p.origin == "text" and not any(p.readings) for p in parsed.patterns)
        # 2019 Total reads as a number with a unit.
        return any(unread) or any(_LABEL.search(f"0 {p.unit}") for p in parsed.patterns)
    texts, _ = cells.results.get(factorize_cells, (None, None))
    return texts is None or len(texts) >= FEW_CELLS or any(map(_LABEL.search, texts))


def _has_closing_label(rows: list[Row]) -> bool:
    label = name_key(rows[0].label)
    return bool(
        (_CLOSING_LABEL.fullmatch(label) or (_CLOSING_LABEL.match(label) and is_under_values(rows)))
        and all(is_value(cell) or is_spreadsheet_error(cell) for cell in rows[0].rest)
    )


def _count_label(column: int, label: str, chunk: LazyChunk) -> int:
    words = chunk.read().columns[column].words
    return 0 if words is None else int((words.str.strip_chars() == label).sum())


@np.errstate(all="ignore")
def _find_sums(
    labelled: list[Cell], rows: list[Row], chunks: list[LazyChunk], mapper: Mapper
) -> list[Cell]:
    """Those of the `labelled` rows, and the last of the file's `rows`, that are sums."""
    places = {cell[:2] for cell in labelled}
    others = [row for row in rows if row.locate()[:2] not in places]
    last, least = (None, 0) if rows[0].locate()[:2] in places else _last_row_as_sum(others)
    if not labelled and not last:
        return []
    searched = range(min(len(rows[0].chunk.columns), 2 * _SUMMED_COLUMNS))
    columns = [at for at in searched if any(is_number(row[at]) for row in rows)][:_SUMMED_COLUMNS]
    found = list(mapper(partial(_add_up, columns, [*labelled, last] if last else labelled), chunks))
    # By row, decimal mark and column: its own number, and the sum and count of the data above.
    own, *runs = np.concatenate([figures for _, figures in found], axis=1)
    has_number = ~np.isnan(own).all(axis=(1, 2))
    cells = list(compress((cell for ends, _ in found for cell in ends), has_number))
    own, from_top = own[has_number], np.cumsum(runs, axis=1)[:, has_number]
    from_previous = np.diff(from_top, axis=1, prepend=0)

    def are_sums(above: Floats, share: float, least: int) -> Mask:
        """A labelled row may hold counts or averages too, so only a share need be sums."""
        equal = np.isclose(own, above[0], rtol=_TOLERANCE, atol=1e-9)
        enough = equal.sum(axis=2) >= share * (~np.isnan(own)).sum(axis=2)
        return (enough & (equal & (own != 0) & (above[1] >= least)).any(axis=2)).any(axis=1)

    totals = [last] if last and last in cells and are_sums(from_top, 1, least)[-1] else []
    labelled = [cell for cell in cells if cell != last]
    sums, of_several = (
        (are_sums(from_previous, 0.5, addends) | are_sums(from_top, 0.5, addends))[: len(labelled)]
        for addends in (1, 2)
    )
    by_chance = not of_several.any() or 2 * sums.sum() <= len(labelled)
    pairs = zip(labelled, sums & (not by_chance), strict=True)
    return totals + [cell for cell, is_sum in pairs if is_sum or _CERTAIN_LABEL.search(cell.text)]


def _last_row_as_sum(rows: list[Row]) -> tuple[Cell | None, int]:
    """The last row, if it may be a sum, and of how many numbers it must then be the sum."""
    if len(rows) < 4:
        return None, 0
    last, *above = rows
    texts, numbers, gaps, large = [], False, False, False
    for at, cell in enumerate(last):
        if is_number(cell):
            by_mark = zip(*(parse_number(row[at])[1] for row in rows), strict=True)
            fits = {_is_large(*values) for values in by_mark}
            if fits == {False}:
                return None, 0
            numbers, large = True, large or True in fits
        elif is_blank(cell):
            gaps = gaps or all(row[at] for row in above)
        else:
            texts.append(cell)
    if not numbers or len(texts) > 1 or not (large or gaps):
        return None, 0
    # 1, 2, 3, 6 may well be data, unless the row also lacks what the others have.
    return last.locate("".join(texts)), 3 if gaps and not texts else 5


def _is_large(total: float, *above: float) -> bool | None:
    """Whether a number could be the sum of these and more. None where zeros or signs hide that."""
    values = [value for value in above if not math.isnan(value)]
    if not math.isnan(total) and (min(values, default=0) < 0 or not any(values)):
        return None
    return total >= sum(values) * (1 - _TOLERANCE)


@np.errstate(all="ignore")
def _add_up(columns: list[int], rows: list[Cell], lazy: LazyChunk) -> tuple[list[Cell], Floats]:
    """For each of `rows` in the chunk, then its end: own numbers, and the run's sum and count."""
    chunk = lazy.read()
    rows = [cell for cell in rows if cell.chunk == chunk.index]
    at = chunk.row_numbers.searchsorted([cell.row for cell in rows])
    runs = at.searchsorted(np.arange(len(chunk)))
    figures = np.full((3, len(rows) + 1, len(MARKS), len(columns)), np.nan)
    for (i, column), mark in product(enumerate(columns), range(len(MARKS))):
        values = convert_numbers(Rule(mark), chunk.columns[column])[0].copy()
        figures[0, :-1, mark, i], values[at] = values[at], 0
        values = np.nan_to_num(values)
        figures[1:, :, mark, i] = [
            np.bincount(runs, w, len(rows) + 1) for w in (values, values != 0)
        ]
    return [*rows, Cell(chunk.index, 0)], figures
