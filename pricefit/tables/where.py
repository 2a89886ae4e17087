"""Row filters such as price>1000 or type=house|flat. They are parsed, never evaluated as code."""

import math
import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pricefit.errors import InvalidInputError
from pricefit.tables.cells import Mask
from pricefit.tables.names import (
    find_name,
    level_key,
    nearest,
    quote,
    quote_all,
    require_name,
    yes_no_aliases,
)
from pricefit.tables.table import Chunk, Table
from pricefit.tables.types.column import CategoryFormat, Column, DateFormat, NumberFormat
from pricefit.tables.types.values import read_value

_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "<>": operator.ne,
    "==": operator.eq,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}
_SIGN = re.compile("|".join(_COMPARISONS))
_LONGEST = 1_000


@dataclass(frozen=True)
class Condition:
    column: str
    sign: str
    value: str

    def test(self, table: Table) -> Callable[[Chunk], Mask]:
        """Which rows pass. A blank cell equals the empty value and differs from any other."""
        column = table.columns[self.column]
        if column.problem:
            raise column.problem
        if isinstance(column.format, CategoryFormat):
            passing = self._passing_levels(column)
            return lambda chunk: passing[chunk.values[self.column]]
        compare = _COMPARISONS[self.sign]
        if not self._orders:
            wanted = np.array([self._read(each, column.format) for each in self._alternatives])
            return lambda chunk: compare(_is_among(chunk.values[self.column], wanted), True)
        if math.isnan(limit := self._read(self.value, column.format)):
            raise self._invalid(f"{self.sign} needs a value to compare with.")
        return lambda chunk: compare(chunk.values[self.column], limit)

    @property
    def _alternatives(self) -> list[str]:
        return [_unquote(each) for each in self.value.split("|")]

    @property
    def _orders(self) -> bool:
        return _COMPARISONS[self.sign] not in (operator.eq, operator.ne)

    def _read(self, value: str, format: NumberFormat | DateFormat) -> float:
        try:
            return read_value(value, format)
        except ValueError as error:
            raise self._invalid(f"{error}.") from None

    def _passing_levels(self, column: Column) -> Mask:
        """One entry for each level, and a last one for blanks, whose code is -1."""
        compare = _COMPARISONS[self.sign]
        labels = [*column.labels, ""]
        if self._orders:
            try:
                codes = np.array([read_value(label, NumberFormat()) for label in labels])
            except ValueError:
                raise self._invalid(
                    "the column is text, so only = and != apply, unless it is named in numeric=."
                ) from None
            return compare(codes, self._read(self.value, NumberFormat()))
        keys = [level_key(label) for label in labels]
        known = yes_no_aliases(keys) | {key: key for key in keys}
        # A level may itself hold a bar.
        values = [self.value] if level_key(self.value) in known else self._alternatives
        for value in values:
            if level_key(value) not in known:
                close = nearest(value, column.labels[:10_000])
                advice = (
                    f"Did you mean {quote(close)}?"
                    if close
                    else f"It has {quote_all(labels[:-1])}."
                )
                several = " Write several values as a|b." * ("," in value)
                raise self._invalid(f"the column has no value {quote(value)}. {advice}{several}")
        wanted = {known[level_key(value)] for value in values}
        return np.array([compare(key in wanted, True) for key in keys])

    def _invalid(self, fault: str) -> InvalidInputError:
        text = quote(self.column + self.sign + self.value, 80)
        return InvalidInputError("invalid_where", f"where={text}: {fault}")


def _is_among(values: NDArray[Any], wanted: NDArray[Any]) -> Mask:
    return np.isin(values, wanted) | (np.isnan(values) & np.isnan(wanted).any())


def parse_conditions(texts: Sequence[str], names: Sequence[str]) -> list[Condition]:
    return [_parse(each, names) for text in texts for each in _comparisons(text)]


def _comparisons(text: str) -> list[str]:
    """Split at commas that stand between two comparisons, not those in 1,000 or in a name."""
    comparisons = [""]
    for piece in text.split(","):
        if _SIGN.search(piece) and _SIGN.search(comparisons[-1]):
            comparisons.append("")
        comparisons[-1] += f",{piece}"
    return [each[1:] for each in comparisons]


def _parse(text: str, names: Sequence[str]) -> Condition:
    signs = list(_SIGN.finditer(text[:_LONGEST]))[:10]
    if not signs:
        raise InvalidInputError(
            "invalid_where",
            f"where={quote(text)} is no comparison. Write a column, one of = != < <= > >=, "
            "and a value, such as where=price>1000",
        )
    # A name may itself hold a sign, as in "age>65".
    named = (sign for sign in reversed(signs) if find_name(_unquote(text[: sign.start()]), names))
    sign = next(named, signs[0])
    column = require_name(_unquote(text[: sign.start()]), names, "where")
    return Condition(column, sign[0], _unquote(text[sign.end() :]))


def _unquote(text: str) -> str:
    text = text.strip()
    quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    # In 'a'|'b' the outer quotes are not a pair.
    return text[1:-1] if quoted and not re.search(rf"{text[0]}\s*\|", text) else text
