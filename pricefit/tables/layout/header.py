"""Finding the header among a file's first rows, and naming the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from statistics import median_high

from pricefit.errors import InvalidInputError, Notice, counted
from pricefit.options.reading import ReadOptions
from pricefit.tables.names import name_key, quote, tidy
from pricefit.tables.types.date import is_date
from pricefit.tables.types.number import is_currency, is_number
from pricefit.tables.types.patterns import is_blank

Row = Sequence[str]

_SEARCHED_ROWS = 60
_SEARCHED_COLUMNS = 100
_PLACEHOLDER = re.compile(r"Unnamed: \d+(?:\.\d+)?|__index_level_\d+__|\.\.\.\d+")
_UNIT = re.compile(
    r"[(\[].{1,15}[)\]]|%|(?:sq\.? ?)?(?:[kcm]?m|ft|mi)[²³23]?|kg|g|l|cc|hp|kw|miles|years|days"
    r"|[dmy]{2,4}(?:[-/.][dmy]{2,4}){2}",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Header:
    titles: list[str]
    """One for each column, empty where it has none."""
    row: int | None
    """Counting from 0; None if the file has no header."""
    first_data_row: int
    notices: Sequence[Notice] = ()


def find_header(head: Sequence[Row], options: ReadOptions, *, row_names: bool = False) -> Header:
    """`head` is the first rows of the file, empty ones included. `row_names` allows R's."""
    rows = {i: row for i, row in enumerate(head) if i >= (options.skip_rows or 0) and _filled(row)}
    if not rows:
        where = f" below skip_rows={options.skip_rows}" if options.skip_rows else ""
        raise InvalidInputError("empty_file", f"The file has no rows{where}.")
    search = _Search(dict(list(rows.items())[:_SEARCHED_ROWS]))
    top = next(iter(rows)) if options.skip_rows is not None else search.top()
    notices = _about_skipped([i for i in search.rows if i < top and search.is_record(i)], top)
    if options.columns:
        return replace(_named_by_user(search, top, options.columns), notices=notices)
    has_letters = not all(map(_is_bare, rows[top]))
    if search.is_data(top) and not (options.skip_rows is not None and has_letters):
        cells = quote(", ".join(cell.strip() for cell in rows[top][:20]))
        hint = f". If that row is the header, set skip_rows={top}" if has_letters else ""
        raise InvalidInputError(
            "no_header",
            f"The file has no header: row {top + 1} holds values ({cells}). Name its "
            f"{counted(_extent(rows[top]), 'column')} in order with columns=, separated by commas"
            + hint,
        )
    titles = [tidy(cell) for cell in rows[top]]
    if row_names and _has_row_names(len(titles), [row for i, row in rows.items() if i > top]):
        titles.insert(0, "")
    if has_units := search.is_units(top + 1):
        notices.append(Notice("units_row", f"Row {top + 2} holds units: left out."))
    return Header(titles, top, top + 1 + has_units, notices)


def named_header(names: list[str], options: ReadOptions) -> Header:
    """For formats that name their columns themselves and have no title rows."""
    if options.columns and len(options.columns) != len(names):
        raise _wrong_column_count(len(options.columns), len(names))
    return Header([tidy(name) for name in options.columns or names], 0, 0)


def is_unnamed(title: str) -> bool:
    return not title or _PLACEHOLDER.fullmatch(title) is not None


def is_value(cell: str) -> bool:
    return cell.isdecimal() or is_number(cell) or is_date(cell)


class _Search:
    """A header has words where the rows below it have numbers or dates."""

    def __init__(self, rows: dict[int, Row]) -> None:
        self.rows = rows
        self.last = list(rows.values())[1:][-7:] or list(rows.values())
        self.usual_fill = median_high(map(_filled, list(rows.values())[-7:]))

    @cached_property
    def value_columns(self) -> list[int]:
        votes: Counter[int] = Counter()
        for row in self.last:
            for column, cell in enumerate(row[:_SEARCHED_COLUMNS]):
                if not is_blank(cell):
                    votes[column] += 1 if is_value(cell) else -1
        return [column for column, vote in votes.items() if vote >= 0]

    def top(self) -> int:
        """The header, or the first row of data if there is none."""
        top = self._likeliest_top()
        while self.is_data(top) and self.is_record(top - 1):
            top -= 1
        # Where a wider export was appended to a narrower one, the table starts with the first.
        names = set(map(name_key, self.rows[top]))
        for i in takewhile(lambda i: i < top, self.rows):
            own = set(map(name_key, self.rows[i])) - {""}
            if len(own & names) >= max(2, len(own) / 2) and self.is_record(i + 1):
                return i
        return top

    def _likeliest_top(self) -> int:
        start = self._after_preamble()
        above = []
        for i, row in self.rows.items():
            if i < start:
                continue
            if self.is_data(i) and _filled(row) >= self.usual_fill:
                break
            if 2 * _filled(row) > self.usual_fill or self._names_half(i):
                above.append(i)
        if not above:
            return i
        if not self.value_columns:
            # All text: a later row is the header only if those above it cannot be.
            widest = max(_filled(self.rows[i]) for i in above)
            return next(i for i in above if 2 * _extent(self.rows[i]) > widest)
        return max(above, key=self._likeness)

    def is_data(self, i: int) -> bool:
        cells = self.value_cells(i)
        if not cells or not all(map(is_value, cells)):
            return False
        # A name such as 2Story reads as a number with a unit, but the values under it have none.
        below = [cell for j in list(self.rows)[-3:] if j > i for cell in self.value_cells(j)]
        return not below or any(map(_is_bare, cells)) or not all(map(_is_bare, below))

    def is_record(self, i: int) -> bool:
        """Whether a row looks like data, and not like a title that is a lone date or year."""
        return _filled(self.rows.get(i, ())) > 1 and self.is_data(i)

    def is_units(self, i: int) -> bool:
        cells = [cell.strip() for cell in self.rows.get(i, ()) if not is_blank(cell)]
        return (
            i + 1 in self.rows
            and all(_UNIT.fullmatch(cell) or is_currency(cell) for cell in cells)
            and bool(self.value_cells(i))
            and not any(map(is_value, cells))
        )

    def value_cells(self, i: int) -> list[str]:
        """A row's cells in the columns that hold numbers or dates."""
        row = self.rows.get(i, ())
        return [row[c] for c in self.value_columns if c < len(row) and not is_blank(row[c])]

    def _names_half(self, i: int) -> bool:
        """A header as narrow as ',price' fills only half of its row."""
        row = self.rows[i]
        return 2 * _filled(row) == self.usual_fill and not row[0].strip()

    def _likeness(self, i: int) -> tuple[bool, int, bool]:
        words = {cell.strip() for cell in self.rows[i] if not (is_blank(cell) or _is_bare(cell))}
        comment = self.rows[i][0].startswith("#")
        return not all(map(is_value, self.value_cells(i))), len(words), not comment

    def _after_preamble(self) -> int:
        """Export details (name, value) above a blank row look like a narrow table."""
        for i, row in self.rows.items():
            after_gap = i - 1 not in self.rows and i + 1 in self.rows
            if after_gap and i != next(iter(self.rows)) and _filled(row) >= self.usual_fill > 1:
                cells = self.value_cells(i)
                if len(cells) == len(self.value_columns) > 0 and not any(map(is_value, cells)):
                    return i
            if _filled(row) > 2 or i > 12 or is_value(row[0]):
                break
        return 0


def _about_skipped(rows: list[int], top: int) -> list[Notice]:
    if not rows:
        return []
    message = (
        f"The table was taken to start at row {top + 1}. That leaves out "
        f"{counted(len(rows), 'row')} of values above it, from row {rows[0] + 1}. "
        "If it starts higher up, set skip_rows=."
    )
    return [Notice("rows_skipped", message)]


def _named_by_user(search: _Search, top: int, names: list[str]) -> Header:
    width = max(median_high(map(_extent, search.last)), _extent(search.rows[top]))
    if not width <= len(names) <= max(map(len, search.rows.values())):
        raise _wrong_column_count(len(names), width)
    titles = [tidy(name) for name in names]
    cells = search.value_cells(top)
    if cells and not any(map(is_value, cells)):
        return Header(titles, top, top + 1)
    return Header(titles, None, top)


def _wrong_column_count(names: int, columns: int) -> InvalidInputError:
    return InvalidInputError(
        "wrong_column_count",
        f"columns= gives {counted(names, 'name')}, but the file has {counted(columns, 'column')}.",
    )


def _has_row_names(width: int, rows: list[Row]) -> bool:
    """R writes a name before each row, and no title above those names."""
    if width < 2 or not rows or any(len(row) != width + 1 for row in rows):
        return False
    names = [row[0].strip() for row in rows]
    if len(set(names)) < len(names) or not any(row[-1].strip() for row in rows):
        return False
    return all(map(str.isdecimal, names)) or (len(rows) > 1 and not any(map(is_number, names)))


def _is_bare(cell: str) -> bool:
    return not any(map(str.isalpha, cell))


def _filled(row: Row) -> int:
    return len(row) - list(map(str.strip, row)).count("")


def _extent(row: Row) -> int:
    return next((i for i in range(len(row), 0, -1) if row[i - 1].strip()), 0)
