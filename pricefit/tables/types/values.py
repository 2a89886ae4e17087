"""Single values: what one looks like, and reading those of a request as a file's cells are read."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Literal

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.tables.names import quote
from pricefit.tables.types.column import DateFormat, NumberFormat
from pricefit.tables.types.date import ORDERS, is_date, is_placeholder, parse_date
from pricefit.tables.types.number import is_number, parse_number, unit_fits
from pricefit.tables.types.patterns import ANY_WORDS, is_blank, is_spreadsheet_error, words_of
from pricefit.tables.types.words import word_value

Kind = Literal["blank", "number", "date", "near", "text"]
"""`near` is text that starts with a number."""

_STARTS_AS_NUMBER = re.compile(r"\s*[-+$£€₹]?[0-9]+(?![0-9]|st|nd|rd|th)")
_OTHER_UNIT = "(unit)"
_JSON_NUMBERS = {int, float, type(None)}


def kind_of(text: str) -> Kind:
    return _kind(text[:500])


@lru_cache(maxsize=1 << 12)  # the chunks of a file repeat one another
def _kind(text: str) -> Kind:
    if is_blank(text) or is_spreadsheet_error(text):
        return "blank"
    if not any(map(str.isdigit, text[:40])):
        return "text"
    if not text.strip().replace(".", "", 1).isdigit() and is_date(text):
        return "date"
    if is_number(text):
        return "number"
    return "near" if _STARTS_AS_NUMBER.match(text) else "text"


def read_value(value: str | int | float, format: NumberFormat | DateFormat) -> float:
    """The number, or days since 1970; NaN for a blank. ValueError says why it is unreadable."""
    if type(value) is bool:
        if format.type == "number" and format.yes_no:
            return float(value)
        raise ValueError(f"{str(value).lower()} is not a {format.type}")
    if format.type == "date":
        return _date(str(value)[:500], format)
    # `float` is a shortcut, for the spellings on which it agrees with the parser.
    if type(value) is str and ("_" in value or (format.decimal == "," and "." in value)):
        return _number(value, format)
    try:
        number = float(value)
    except ValueError:
        return _number(str(value), format)
    except OverflowError:
        raise ValueError("the number is too large") from None
    if not math.isfinite(number):
        raise ValueError(f"{quote(str(value))} is not a finite number")
    return number


def plain_numbers(texts: Sequence[str]) -> list[float] | None:
    """The shortcut of `read_value` for many texts with decimal points. None if it fails for any."""
    try:
        numbers = list(map(float, texts))
    except ValueError:
        return None
    return numbers if math.isfinite(sum(numbers)) and "_" not in "".join(texts) else None


def read_values(
    values: Sequence[str | int | float | bool | None], format: NumberFormat | DateFormat
) -> tuple[Floats, dict[int, str]]:
    """Each value on its own: NaN where there is none, and the reasons by position."""
    if format.type == "number" and set(map(type, values)) <= _JSON_NUMBERS:
        with suppress(OverflowError):
            numbers = np.fromiter(values, np.float64, len(values))
            if all(values[i] is None for i in np.flatnonzero(~np.isfinite(numbers)).tolist()):
                return numbers, {}
    numbers = np.full(len(values), np.nan)
    reasons = {}
    for position, value in enumerate(values):
        if value is not None:
            try:
                numbers[position] = read_value(value, format)
            except ValueError as error:
                reasons[position] = str(error)
    return numbers, reasons


def was_read_as_blank(value: object, format: NumberFormat | DateFormat) -> bool:
    """Whether training took unreadable cells like this value for blanks, or would have."""
    kinds = {ANY_WORDS, unreadable_kind(text := str(value))}
    return is_spreadsheet_error(text) or not kinds.isdisjoint(format.blank_words)


def unreadable_kind(text: str) -> str:
    """Amounts in other units than their column's are all of one kind."""
    pattern = parse_number(text)[0]
    return _OTHER_UNIT if pattern.unit and any(pattern.readings) else words_of(text)


def _number(text: str, format: NumberFormat) -> float:
    pattern, values = parse_number(text)
    if is_blank(text) or (format.yes_no and pattern.binary):
        return values[0]
    if not any(pattern.readings):
        if pattern.unit in format.words:
            return word_value(pattern.unit, format.words)
        raise ValueError(f"{quote(text)} is not a number")
    if not unit_fits(pattern.unit, format.unit):
        expected = f"is in {quote(format.unit)}" if format.unit else "has plain numbers"
        raise ValueError(f"{quote(text)} is in {quote(pattern.unit)}; the column {expected}")
    return values[pattern.choose(int(format.decimal == ","))]


def _date(text: str, format: DateFormat) -> float:
    pattern, days = parse_date(text)
    convention = pattern.choose(ORDERS.index(format.order) if format.order else None)
    if convention < 0 and not is_blank(text):
        fault = "could be more than one date" if is_date(text) else "is not a date"
        raise ValueError(f"{quote(text)} {fault}; write it as YYYY-MM-DD")
    return math.nan if is_placeholder(pattern, format.decades) else days[convention]
