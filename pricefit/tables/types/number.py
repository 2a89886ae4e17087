"""The parser of one number as people type it: -$1,234.50, 1 234,5 zł, (45), 6,95,099 km."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pricefit.options.reading import DecimalMark
from pricefit.tables.names import YES_NO
from pricefit.tables.types.patterns import Pattern

MARKS: tuple[DecimalMark, DecimalMark] = (".", ",")
_SPACERS = " \xa0\u202f\u2009'’"
_EXPONENT = "(?:[eE][-+]?[0-9]+)?"
_LEADING_ZERO = re.compile("0[0-9]+")
_WIDEST = 31
_RANGE = re.compile(r"(.{0,20}[0-9].{0,20}?) ?(?:[-–~]| to ) ?(.{0,4}[0-9].{0,40})")
# A middle says little of a wider range, which may also be a date or a code: 12-2020.
_WIDEST_RATIO = 10

_CURRENCY = (
    r"(?:[A-Z]{0,3}[$¢-¥฿₠-₿]|(?i:rs\.?|rp\.?|kr\.?|zł|kč|lei|euros?|dollars?)|Ft|RM|R|円|元"
    r"|USD|EUR|GBP|INR|JPY|CNY|CHF|CAD|AUD|NZD|BRL|MXN|PLN|CZK|HUF|SEK|NOK|DKK|RUB|TRY|ZAR|AED"
    r"|SGD|HKD|KRW|PKR|IDR)"
)
_IS_CURRENCY = re.compile(_CURRENCY)
_SAME_UNIT = {"usd": "$", "us$": "$", "dollar": "$", "eur": "€", "euro": "€", "gbp": "£"}
_SAME_UNIT |= {"inr": "₹", "rs": "₹", "pln": "zł", "brl": "r$", "mile": "mi", "sqm": "m2"}

# A unit holds no digits but a power (m2), which keeps out ranges and model names.
_UNIT = r"(?!(?:st|nd|rd|th|to)\b)/?(?:[^\W\d_]|[%°$¢-¥฿₠-₿])(?:[^\W\d_]|[ ./%$¢-¥₠-₿]){0,20}[23]?"
# A bare R is a currency after a space only, since R8 is a name.
_CELL = re.compile(
    rf"(?P<sign>[-+]?) ?(?:(?!R[0-9])(?P<currency>{_CURRENCY}) ?)?(?P<late_sign>-?)"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,]|[{_SPACERS}][0-9])*{_EXPONENT})"
    rf"(?:(?<=[.,])-|/-)? ?(?P<unit>{_UNIT})?"
)
_THOUSANDS_MARKS = {".": "," + _SPACERS, ",": "." + _SPACERS}


def _digits(mark: DecimalMark) -> re.Pattern[str]:
    thousands = [f"[1-9][0-9]{{0,2}}(?:[{gap}][0-9]{{3}})+" for gap in _THOUSANDS_MARKS[mark]]
    lakhs = ["[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"] if mark == "." else []
    whole = "|".join(["[0-9]+", *thousands, *lakhs])
    return re.compile(f"(?:(?:{whole})(?:[{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT}")


_DIGITS = {mark: _digits(mark) for mark in MARKS}
_TO_PLAIN = {mark: str.maketrans(mark, ".", _THOUSANDS_MARKS[mark]) for mark in MARKS}
# Numbers whose mark cannot be a thousands mark, one to a line.
_PROOFS = {
    mark: re.compile(
        rf"^ *-?[^\w.,]?(?:(?:0|[0-9]{{4,}})[{mark}][0-9]+"
        rf"|[0-9]+(?:[., ][0-9]{{3}})*[{mark}](?:[0-9]{{1,2}}|[0-9]{{4,}}))(?: ?[^0-9\n]{{1,4}})?$",
        re.MULTILINE,
    )
    for mark in MARKS
}


class Amount(NamedTuple):
    """A cell taken apart, before its decimal mark is known."""

    digits: str
    negative: bool
    unit: str

    def plain(self, mark: DecimalMark) -> str | None:
        """As a program would spell it, if the digits make a number with this decimal mark."""
        if not _DIGITS[mark].fullmatch(self.digits):
            return None
        return "-" * self.negative + self.digits.translate(_TO_PLAIN[mark])


def split_amount(cell: str) -> Amount | None:
    text = cell.strip()
    if len(text) > 400:
        return None
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-").strip("\u200b\u200e\ufeff")
        text = re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), text)  # of other scripts
    text = text.removeprefix("'")  # how spreadsheets mark a number kept as text
    bracketed = text.startswith("(") and text.endswith(")")
    parts = _CELL.fullmatch(text[1:-1].strip() if bracketed else text)
    if parts is None:
        return None
    sign, currency, late_sign, digits, unit = parts.groups("")
    if bracketed + len(sign) + len(late_sign) > 1:
        return None
    negative = bracketed or "-" in (sign, late_sign)
    return Amount(digits, negative, f"{currency} {unit}".strip())


def parse_number(cell: str) -> tuple[Pattern, list[float]]:
    """The cell's pattern, and its value by each decimal mark: NaN if that gives no finite one."""
    amount = split_amount(cell)
    if amount is None and (word := cell.strip().lower()) in YES_NO:
        # It has a value, but no reading: only a column of 0 and 1 accepts it.
        return Pattern((0, 0), unit=word, binary=True), [float(YES_NO[word])] * 2
    if amount is None and (middle := _parse_range(cell)):
        return middle
    plain = [(amount and amount.plain(mark)) or "nan" for mark in MARKS]
    values = [math.nan if math.isinf(value) else value for value in map(float, plain)]
    pattern = Pattern.of(cell, values, amount.unit if amount else "")
    if any(pattern.readings) and not pattern.unit:
        pattern = pattern._replace(
            zero=0 in values,
            binary=values in ([0, 0], [1, 1]) or cell.strip() in ("0.0", "1.0"),
            fractions=("." in plain[0], "." in plain[1]),
            width=min(len(cell.strip().encode()), _WIDEST),
            padded=_LEADING_ZERO.fullmatch(cell.strip()) is not None,
        )
    return pattern, values


def _parse_range(cell: str) -> tuple[Pattern, list[float]] | None:
    ends = _RANGE.fullmatch(cell.strip())
    if not (ends and (low := split_amount(ends[1])) and (high := split_amount(ends[2]))):
        return None
    if low.unit and high.unit and unit_key(low.unit) != unit_key(high.unit):
        return None
    pairs = ([float(end.plain(mark) or "nan") for end in (low, high)] for mark in MARKS)
    middles = [(a + b) / 2 if a < b <= _WIDEST_RATIO * a < 1e300 else math.nan for a, b in pairs]
    pattern = Pattern.of(cell, middles, high.unit or low.unit)
    return (pattern._replace(is_range=True), middles) if any(pattern.readings) else None


def is_number(cell: str) -> bool:
    return split_amount(cell) is not None and any(parse_number(cell)[0].readings)


def shown_marks(columns: Iterable[Sequence[str]]) -> set[DecimalMark]:
    """The marks that a fifth of some column's first cells prove. A stray cell proves nothing."""
    shown: set[DecimalMark] = set()
    for cells in columns:
        text = "\n".join(cell for cell in cells[:100] if len(cell) < 40)
        for mark in set(MARKS) - shown:
            if mark in text and 5 * len(_PROOFS[mark].findall(text)) >= len(cells[:100]):
                shown.add(mark)
    return shown


def is_currency(unit: str) -> bool:
    return _IS_CURRENCY.fullmatch(unit) is not None


def unit_key(unit: str) -> str:
    """Equal for spellings of one unit: km and Kms, sq. ft and sqft, € and EUR."""
    key = unit.casefold().replace(" ", "").replace(".", "")
    if len(key) > 2:
        key = key.removesuffix("s")
    return _SAME_UNIT.get(key, key)


def unit_fits(found: str, expected: str | None) -> bool:
    """A value may leave its unit out, and a currency sign says nothing against bare numbers."""
    if not found:
        return True
    return unit_key(found) == unit_key(expected) if expected else is_currency(found)
