"""The parser of one date. A date is a count of days since 1970-01-01; times are ignored."""

import math
import re
from array import array
from datetime import date
from functools import cache, lru_cache

from pricefit.options.reading import DateOrder
from pricefit.tables.types.patterns import Pattern

ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
EPOCH = date(1970, 1, 1)
# In syntax common to `re` and polars.
TIME_OF_DAY = (
    r"(?:T[0-9]{4,6}|(?:T|,? {1,3})[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?)(?:[.,][0-9]+)?"
    r"(?:\s?[AaPp][Mm])?(?: ?(?:Z|UTC|GMT|[A-Z]{1,3}T))?(?: ?[-+][0-9]{2}(?::?[0-9]{2})?)?$"
)
# Spreadsheets count days from the end of 1899. These are the years 1927 to 2099.
_SERIALS = range(10_000, 73_051)
_SERIAL_OF_EPOCH = 25_569

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_TWO_DIGITS = re.compile("[0-9]{2}")
_TIME = re.compile(TIME_OF_DAY)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY = r"(?P<d>[0-9]{1,2})(?:st|nd|rd|th)?"
_MONTH = r"(?P<m>[0-9]{1,2})"
_NAMED = r"(?P<m>[a-z]{3,9})\.?"
_YEAR = r"(?P<y>[0-9]{4})"
_ANY_YEAR = r"(?P<y>[0-9]{4}|[0-9]{2})"
_SELF_EVIDENT = [
    re.compile(pattern)
    for pattern in (
        rf"{_YEAR}(?P<gap>[-/.]) ?{_MONTH}(?P=gap) ?{_DAY}\.?",
        r"(?P<y>(?:19|20)[0-9]{2})(?P<m>[0-9]{2})(?P<d>[0-9]{2})",
        rf"{_WEEKDAY}{_DAY}\.?[-/ ]?{_NAMED},?[-/ ]?{_ANY_YEAR}",
        rf"{_WEEKDAY}{_NAMED}[-/ ]{_DAY}(?:, ?|[-/ ]){_ANY_YEAR}",
        rf"{_YEAR}[-/ ]{_NAMED}(?:[-/ ]{_DAY})?",
        rf"{_NAMED},?[-/ ]{_YEAR}",
        r"(?P<y>(?:19|20)[0-9]{2})[-/](?P<m>[0-9]{2})",
        rf"{_MONTH}[-/](?P<y>(?:19|20)[0-9]{{2}})",
        rf"{_YEAR}[年년] ?{_MONTH}[月월] ?(?:{_DAY}[日일])?",
    )
]
_THREE_NUMBERS = re.compile(r"([0-9]{1,2})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{4}|[0-9]{2})")
_SERIAL = re.compile(r"([0-9]{5})(?:\.[0-9]+)?")


@lru_cache(maxsize=1 << 15)  # the chunks of a file repeat one another
def parse_date(cell: str) -> tuple[Pattern, array[float]]:
    """The cell's pattern, and its day by each order: NaN if that gives none."""
    if parts := _THREE_NUMBERS.match(cell.lstrip()):
        # The year may come first in 24-01-15, but hardly in 24/01/15.
        days, likely = [_read(cell, order) for order in ORDERS], 3 if parts[2] == "-" else 2
    else:
        days, likely = [_read(cell, ORDERS[0])] * len(ORDERS), 1
    return _shared(Pattern.of(cell, days, likely=likely)), array("d", days)


def is_date(cell: str) -> bool:
    pattern, _ = parse_date(cell[:500])
    return any(pattern.readings[: pattern.likely])


@cache
def _shared(pattern: Pattern) -> Pattern:
    """One object for each of the few patterns, which makes them quick to count."""
    return pattern


def _read(cell: str, order: DateOrder) -> float:
    """NaN if the cell is no date. `order` matters only where the cell does not show it."""
    if len(cell) == 10 and cell[4] == cell[7] == "-":
        try:
            return float((date.fromisoformat(cell) - EPOCH).days)
        except ValueError:
            return math.nan
    if len(cell) > 80 or not _TWO_DIGITS.search(cell):
        return math.nan
    text = " ".join(_TIME.sub("", cell.strip()).lower().split())
    if parts := _THREE_NUMBERS.fullmatch(text):
        first, gap, second, third = parts.groups()
        if gap == "." and len(first + second + third) < 6:  # a version, such as 1.2.10
            return math.nan
        fields = dict(zip(order, (first, second, third), strict=True))
        return _days(fields["y"], fields["m"], fields["d"])
    for pattern in _SELF_EVIDENT:
        if parts := pattern.fullmatch(text):
            return _days(parts["y"], parts["m"], parts.groupdict().get("d") or "1")
    if (parts := _SERIAL.fullmatch(text)) and int(parts[1]) in _SERIALS:
        return float(int(parts[1]) - _SERIAL_OF_EPOCH)
    return math.nan


def _days(year: str, month: str, day: str) -> float:
    if len(year) == 1:
        return math.nan
    century = 0 if len(year) == 4 else 2000 if int(year) < 50 else 1900
    month_number = int(month) if month.isdigit() else _MONTHS.get(month, 0)
    try:
        return float((date(century + int(year), month_number, int(day)) - EPOCH).days)
    except ValueError:
        return math.nan
