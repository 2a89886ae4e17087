"""Reading a whole column of spelled numbers with one decimal mark."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from app.tables.cells import FEW_CELLS, Floats, Tally, sample
from app.tables.formats import DecimalMark
from app.tables.numbers import SPACERS, digits_pattern, other_mark, split_amount

_MOST_SHAPES = 8
_PLAIN_SPACES = str.maketrans("\xa0\u202f\u2009", "   ")


@dataclass(frozen=True)
class Amounts:
    values: Floats
    """NaN where a cell is no number."""
    units: list[str]
    """As spelled; the first is the empty one."""
    unit_codes: NDArray[np.int32]


class _Shape(NamedTuple):
    """What stands around the digits, as in '$' and ' '."""

    before: str
    after: str
    negative: bool
    unit: str


def read_amounts(words: pl.Series, mark: DecimalMark) -> Amounts:
    """The commonest shapes are read in bulk, and the cells that are left one by one."""
    values = np.full(len(words), np.nan)
    codes = np.zeros(len(words), np.int32)
    units = {"": 0}
    rows: slice | NDArray[np.intp] = slice(None)
    if words.has_nulls():
        rows = np.flatnonzero(words.is_not_null().to_numpy())
        words = words.drop_nulls()
    for _ in range(_MOST_SHAPES):
        if len(words) < FEW_CELLS or (found := _commonest_shape(words, mark)) is None:
            break
        shape, spacers = found
        read = _read_shape(words, shape, spacers, mark)
        left = np.flatnonzero(~np.isfinite(read))
        values[rows] = read
        codes[rows] = units.setdefault(shape.unit, len(units))
        rows = left if isinstance(rows, slice) else rows[left]
        words = words.gather(left)

    tally = Tally.of(words)
    amounts = [split_amount(text) for text in tally.texts]
    values[rows] = np.array([a.value(mark) if a else np.nan for a in amounts])[tally.codes]
    unit_codes = [units.setdefault(a.unit, len(units)) if a else 0 for a in amounts]
    codes[rows] = np.array(unit_codes, np.int32)[tally.codes]
    return Amounts(values, list(units), codes)


def _commonest_shape(words: pl.Series, mark: DecimalMark) -> tuple[_Shape, set[str]] | None:
    """The shape, and the thousands marks seen with it."""
    shapes: Counter[_Shape] = Counter()
    spacers: set[str] = set()
    for text in sample(words):
        amount = split_amount(text)
        if amount is None or np.isnan(amount.value(mark)):
            continue
        # `split_amount` has made all kinds of space alike.
        start = text.translate(_PLAIN_SPACES).find(amount.digits)
        if start >= 0:
            end = start + len(amount.digits)
            spacers.update(set(text[start:end]) & {other_mark(mark), *SPACERS})
            shapes[_Shape(text[:start], text[end:], amount.negative, amount.unit)] += 1
    return (shapes.most_common(1)[0][0], spacers) if shapes else None


def _read_shape(words: pl.Series, shape: _Shape, spacers: set[str], mark: DecimalMark) -> Floats:
    cell = digits = pl.col("cell")
    if shape.before in ("", "-") and not shape.after and not spacers and mark == ".":
        number = cell.cast(pl.Float64, strict=False)
    else:
        if shape.before:
            digits = digits.str.slice(len(shape.before))
        if shape.after:
            digits = digits.str.strip_suffix(shape.after)
        for spacer in spacers:
            digits = digits.str.replace_all(spacer, "", literal=True)
        if mark == ",":
            digits = digits.str.replace(",", ".", literal=True)
        # A thousands point that was not seen, and so not removed, must not pass as decimal.
        body = digits_pattern(mark, "".join(spacers))
        pattern = f"^{pl.escape_regex(shape.before)}{body}{pl.escape_regex(shape.after)}$"
        number = pl.when(cell.str.contains(pattern)).then(digits.cast(pl.Float64, strict=False))
        number = -number if shape.negative else number
    query = words.to_frame("cell").lazy().select(number)
    return query.collect(engine="streaming").to_series().to_numpy()
