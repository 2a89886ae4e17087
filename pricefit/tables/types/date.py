"""The parser of one date. A date is a count of days since 1970-01-01; times are ignored."""

import math
import re
import unicodedata
from array import array
from datetime import date, timedelta
from functools import cache, lru_cache
from itertools import product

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
# Databases and spreadsheets write the turn of these years for no date.
_PLACEHOLDER_YEARS = {1753, 1800, 1899, 1900, 1901, 1904, 1969, 1970, 2049, 2099, 2100}
_REAL_YEARS = range(1001, 2200)
_NEAR_YEARS = 20

_LANGUAGES = "fr de de_AT es ca it pt nl da nb sv fi pl cs sk hu ro ru uk bg el tr"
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
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_WEEKDAY = r"(?:(?P<w>(?:[^\W\d]|-){2,15})\.?,? )?"
_FILLERS = re.compile(r"(?<=\w) (?:de|del) |(?<=[0-9]) ?[гр]\.?$")
_DAY = r"(?P<d>[0-9]{1,2})(?:st|nd|rd|th|er|o)?"
_MONTH = r"(?P<m>[0-9]{1,2})"
_NAMED = r"(?P<m>[^\W\d]{3,12})\.?"
_ENGLISH = rf"(?P<m>{'|'.join(_MONTHS)})\.?"
_YEAR = r"(?P<y>[0-9]{4})"
_ANY_YEAR = r"(?P<y>[0-9]{4}|[0-9]{2})"
_SELF_EVIDENT = [
    re.compile(pattern)
    for pattern in (
        rf"{_YEAR}(?P<gap>[-/.]) ?{_MONTH}(?P=gap) ?{_DAY}\.?",
        r"(?P<y>(?:19|20)[0-9]{2})(?P<m>[0-9]{2})(?P<d>[0-9]{2})",
        rf"{_WEEKDAY}{_DAY}\.?[-/ ]?{_NAMED},?[-/ ]?{_ANY_YEAR}",
        rf"{_WEEKDAY}{_NAMED}[-/ ]{_DAY}(?:, ?|[-/ ]){_ANY_YEAR}",
        rf"{_YEAR}[-/ ]{_ENGLISH}",  # in other languages, 1500 set or 2000 pro would be dates
        rf"{_YEAR}\.?[-/ ]{_NAMED}[-/ ]{_DAY}\.?",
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
    pattern = Pattern.of(cell, days, likely=likely)
    if any(pattern.readings):
        day = EPOCH + timedelta(next(each for each in days if not math.isnan(each)))
        turn = (day.month, day.day) in ((1, 1), (12, 30), (12, 31))
        placeholder = day.year not in _REAL_YEARS or (turn and day.year in _PLACEHOLDER_YEARS)
        pattern = pattern._replace(decade=day.year // 10 * 10, placeholder=placeholder)
    return _shared(pattern), array("d", days)


def is_date(cell: str) -> bool:
    pattern, _ = parse_date(cell[:500])
    return any(pattern.readings[: pattern.likely])


def is_placeholder(pattern: Pattern, decades: tuple[int, int] | None) -> bool:
    """Whether a date stands for none, in a column whose other dates lie in these decades."""
    if not pattern.placeholder or decades is None:
        return False
    return not decades[0] - _NEAR_YEARS <= pattern.decade <= decades[1] + _NEAR_YEARS


@lru_cache(maxsize=1 << 10)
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
    text = " ".join(_FILLERS.sub(" ", _fold(_TIME.sub("", cell.strip()))).split())
    if parts := _THREE_NUMBERS.fullmatch(text):
        first, gap, second, third = parts.groups()
        if gap == "." and len(first + second + third) < 6:  # a version, such as 1.2.10
            return math.nan
        fields = dict(zip(order, (first, second, third), strict=True))
        return _days(fields["y"], fields["m"], fields["d"])
    for pattern in _SELF_EVIDENT:
        if (parts := pattern.fullmatch(text)) and _is_weekday(parts.groupdict().get("w") or "mon"):
            return _days(parts["y"], parts["m"], parts.groupdict().get("d") or "1")
    if (parts := _SERIAL.fullmatch(text)) and int(parts[1]) in _SERIALS:
        return float(int(parts[1]) - _SERIAL_OF_EPOCH)
    return math.nan


def _days(year: str, month: str, day: str) -> float:
    if len(year) == 1:
        return math.nan
    century = 0 if len(year) == 4 else 2000 if int(year) < 50 else 1900
    month_number = (
        int(month) if month.isdigit() else _MONTHS.get(month) or _foreign_names()[0].get(month, 0)
    )
    try:
        return float((date(century + int(year), month_number, int(day)) - EPOCH).days)
    except ValueError:
        return math.nan


def _is_weekday(word: str) -> bool:
    return word.startswith(_WEEKDAYS) or word in _foreign_names()[1]


def _fold(text: str) -> str:
    """In lower case, and without accents."""
    if not text.isascii():
        marked = unicodedata.normalize("NFKD", text)
        text = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", marked))
    return text.casefold()


@cache
def _foreign_names() -> tuple[dict[str, int], set[str]]:
    """The months and weekdays of other languages. Loading them takes a tenth of a second."""
    from babel import Locale

    months: dict[str, int] = {}
    weekdays: set[str] = set()
    for locale in map(Locale.parse, _LANGUAGES.split()):
        for context, width in product(("format", "stand-alone"), ("wide", "abbreviated")):
            weekdays.update(_fold(name).strip(".") for name in locale.days[context][width].values())
            for number, name in locale.months[context][width].items():
                # A name that two languages give to different months is no month.
                name = _fold(name).strip(".")
                months[name] = number if months.get(name, number) == number else 0
    return months, weekdays
