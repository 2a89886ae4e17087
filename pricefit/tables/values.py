"""Values from a query string or a JSON body, read as the training file's column was."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from pricefit.tables.dates import likely_orders, read_date
from pricefit.tables.formats import DateFormat, NumberFormat
from pricefit.tables.numbers import is_blank, other_mark, split_amount, unit_fits
from pricefit.tables.wording import quote

_JSON_NUMBERS = {int, float, type(None)}


def read_value(value: str | int | float, format: NumberFormat | DateFormat) -> float:
    """The number, or days since 1970; NaN for a blank. ValueError says why it is unreadable."""
    if type(value) is bool:
        raise ValueError(f"{str(value).lower()} is not a {format.type}")
    if format.type == "date":
        return _date(str(value), format)
    if type(value) is str and ("_" in value or (format.decimal == "," and "." in value)):
        return _spelled_number(value, format)
    try:
        number = float(value)
    except ValueError:
        return _spelled_number(str(value), format)
    except OverflowError:
        raise ValueError("the number is too large") from None
    if not math.isfinite(number):
        raise ValueError(f"{quote(str(value))} is not a finite number")
    return number


def read_values(
    values: Sequence[str | int | float | bool | None], format: NumberFormat | DateFormat
) -> tuple[NDArray[np.float64], dict[int, str]]:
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


def _spelled_number(text: str, format: NumberFormat) -> float:
    if is_blank(text):
        return math.nan
    if amount := split_amount(text):
        if not unit_fits(amount.unit, format.unit):
            expected = f"is in {quote(format.unit)}" if format.unit else "has plain numbers"
            raise ValueError(f"{quote(text)} is in {quote(amount.unit)}; the column {expected}")
        learned = format.decimal or "."
        for mark in (learned, other_mark(learned)):
            if not math.isnan(number := amount.value(mark)):
                return number
    raise ValueError(f"{quote(text)} is not a number")


def _date(text: str, format: DateFormat) -> float:
    if format.order or text[:4].isdigit():  # a leading year needs no order
        days = read_date(text, format.order or "ymd")
        if not math.isnan(days):
            return days
    if is_blank(text):
        return math.nan
    readings = (read_date(text, order) for order in likely_orders(text))
    possible = {days for days in readings if not math.isnan(days)}
    if len(possible) == 1:
        return possible.pop()
    fault = "could be more than one date" if possible else "is not a date"
    raise ValueError(f"{quote(text)} {fault}; write it as YYYY-MM-DD")
