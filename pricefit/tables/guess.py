"""Which columns of a text file start with plain numbers, and so can be parsed the fast way.

A column with any other number in it is read as text after all, so a guess changes no result.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from pricefit.options.reading import DecimalMark
from pricefit.tables.header import Row
from pricefit.tables.names import names_postcodes

_WHOLE = re.compile(r"(?: *+-?(?:0|[1-9][0-9]{0,17})\n)++")
_PLAIN = re.compile(
    r"(?: *+-?(?:(?:0|[1-9][0-9]*+)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\n)++"
)
_NO_THOUSANDS = re.compile(r"\.(?![0-9]{3}\b)")
_DIGIT = re.compile(r"\d")


class Guess(NamedTuple):
    dtype: type[pl.DataType] = pl.String
    pure: bool = False
    """Whether there are no words, such as NA, among the numbers."""
    digits: int = 0
    """The length of the numbers, if they are whole and all equally long."""


def guess_columns(
    titles: list[str], columns: Sequence[Row], decimal: DecimalMark | None, *, by_custom: bool
) -> list[Guess]:
    """`by_custom` says that 1.200 has a decimal point unless its column shows otherwise."""
    points = decimal == "." or (by_custom and decimal is None)

    def guess(title: str, column: Row) -> Guess:
        filled = list(filter(None, column))
        cells = list(filter(_DIGIT.search, filled))
        text = "\n".join(cells) + "\n"
        pure = len(cells) == len(filled)
        if _WHOLE.fullmatch(text):
            if names_postcodes(title):
                return Guess()
            width, *others = set(map(len, map(str.strip, cells)))
            return Guess(pl.Float64 if points else pl.Int64, pure, 0 if others else width)
        if decimal != "," and _PLAIN.fullmatch(text) and (points or _NO_THOUSANDS.search(text)):
            return Guess(pl.Float64, pure)
        return Guess()

    return [guess(title, columns[i] if i < len(columns) else ()) for i, title in enumerate(titles)]
