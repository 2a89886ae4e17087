"""Deciding whether a column holds numbers, dates or categories."""

import re
from collections import Counter

import numpy as np

from app.errors import Notice
from app.tables.category_column import read_categories
from app.tables.cells import sample
from app.tables.column import Raw, Typed, examples, holds
from app.tables.date_column import read_dates
from app.tables.dates import SERIALS, is_date
from app.tables.formats import NumberFormat
from app.tables.names import names_dates, names_postcodes
from app.tables.number_column import read_numbers
from app.tables.numbers import is_blank, is_currency, is_number, is_spreadsheet_error
from app.tables.wording import counted, quote

_LEADING_ZERO = r"^\s*0[0-9]+\s*$"
_STARTS_AS_NUMBER = re.compile(r"\s*[-+$£€₹]?[0-9]+(?![0-9]|st|nd|rd|th)")


def infer(raw: Raw) -> Typed:
    if names_postcodes(raw.name):
        return read_categories(raw)
    if raw.cells.words is None or raw.cells.parsed:  # plain numbers, and words with no digits
        typed = read_numbers(raw).typed()
        if holds(typed):
            return _dates_in_disguise(typed, raw)
        return read_categories(raw, _too_many_unreadable(typed, raw))

    drawn = sample(raw.cells.text())
    kinds: Counter[str] = Counter()
    for text, count in Counter(drawn).items():
        kinds[_kind(text)] += count
    # A sample that is one third text cannot come from a column with a tenth at most.
    if 3 * (kinds["text"] + kinds["near"]) > len(drawn) and kinds["date"] <= kinds["number"]:
        return read_categories(raw, _near_miss(raw, drawn, kinds))

    by_likelihood = ["date", "number"] if kinds["date"] > kinds["number"] else ["number", "date"]
    tried = []
    for kind in by_likelihood:
        typed = (read_dates(raw) if kind == "date" else read_numbers(raw)).typed()
        if holds(typed):
            return typed if kind == "date" else _unless_codes(typed, raw)
        tried.append(typed)
        if kinds["number"] or kinds["date"]:
            break
    return read_categories(raw, _too_many_unreadable(tried[0], raw))


def _kind(text: str) -> str:
    if is_blank(text) or is_spreadsheet_error(text):
        return "blank"
    if not any(map(str.isdigit, text[:40])):
        return "text"
    if not text.strip().replace(".", "", 1).isdigit() and is_date(text):
        return "date"
    if is_number(text):
        return "number"
    return "near" if _STARTS_AS_NUMBER.match(text) else "text"


def _unless_codes(typed: Typed, raw: Raw) -> Typed:
    """Some columns read as numbers, but are names: 02134, or 1Fam in nearly every row."""
    format, values = typed.column.format, typed.values
    assert isinstance(format, NumberFormat) and raw.cells.words is not None
    if format.unit:
        constant = not is_currency(format.unit) and np.nanmin(values) == np.nanmax(values)
        return read_categories(raw) if constant and typed.unreadable else typed
    if format.decimal and (np.floor(values) < values).any():
        return _dates_in_disguise(typed, raw)
    padded = raw.cells.words.str.contains(_LEADING_ZERO).arg_true()
    if len(padded):
        widths = raw.cells.text().filter(~np.isnan(values)).str.strip_chars().str.len_bytes()
        if widths.n_unique() == 1 or 10 * len(padded) >= len(widths):
            cause = f"it has codes with leading zeros, such as {raw.cite(padded[0])}"
            return read_categories(raw, [_read_as_text(raw, cause)])
    return _dates_in_disguise(typed, raw)


def _dates_in_disguise(typed: Typed, raw: Raw) -> Typed:
    """20141013 and a spreadsheet's 41925 are dates only under a name that says so."""
    if names_dates(raw.name) and (typed.values >= SERIALS.start).any():
        dates = read_dates(raw).typed()
        if holds(dates):
            message = (
                f"{quote(raw.name)} was read as dates, because of its name. "
                f"To read it as numbers, set numeric={raw.name[:60]}"
            )
            dates.column.notices.append(Notice("read_as_dates", message))
            return dates
    return typed


def _near_miss(raw: Raw, drawn: list[str], kinds: Counter[str]) -> list[Notice]:
    if 4 * (kinds["number"] + kinds["near"]) < len(drawn) - kinds["blank"]:
        return []
    text = next(text for text in drawn if _kind(text) in ("near", "text"))
    row = int((raw.cells.text() == text).arg_true()[0])
    cause = f"more than a tenth of its cells are not numbers, such as {raw.cite(row)}"
    return [_read_as_text(raw, cause)]


def _too_many_unreadable(typed: Typed, raw: Raw) -> list[Notice]:
    column = typed.column
    filled = len(typed.values) - column.blanks
    if not column.unreadable or 20 * (filled - column.unreadable) < filled:
        return []
    kind = "numbers in one unit" if column.format.type == "number" else "dates"
    cause = (
        f"{column.unreadable:,} of its {counted(filled, 'value')} cannot be read as {kind}, "
        f"such as {examples(raw, typed.unreadable)}"
    )
    return [_read_as_text(raw, cause, numeric=column.format.type == "number")]


def _read_as_text(raw: Raw, cause: str, *, numeric: bool = True) -> Notice:
    advice = f" To read it as numbers, set numeric={raw.name[:60]}" if numeric else ""
    return Notice("read_as_text", f"{quote(raw.name)} was read as text because {cause}.{advice}")
