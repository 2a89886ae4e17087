"""Reading in bulk the numbers that are written alike, as $1,234.00 and $9,870.15 are.

The grammar reads one of them. The others differ from it only in their digits, so they fare the
same under each decimal mark, and their values are sums of those digits.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pricefit.tables.cells import Floats, Mask, Positions
from pricefit.tables.numbers import MARKS, Amount, split_amount

_LONGEST = 48
# Fewer cells of one length are quicker to read one by one.
_FEWEST = 20
_MOST_TRIES = 40
# A float holds this many digits exactly, so dividing by a power of ten is its only rounding.
_EXACT_DIGITS = 15
_PLAIN_SPACES = str.maketrans("\xa0\u202f\u2009", "   ")
_ZERO = ord("0")

Bytes = NDArray[np.uint8]
"""Cells of one length, with a line for each position in them."""


class Alike(NamedTuple):
    example: str
    rows: Positions
    readings: list[Floats | None]
    """By each decimal mark, if it can read them."""


def read_alike(words: pl.Series) -> Iterator[Alike]:
    """Most of the cells that are numbers, and no other."""
    for rows, cells in _by_length(words):
        untried = np.ones(len(rows), bool)
        for _ in range(_MOST_TRIES):
            if not untried[first := untried.argmax()]:
                break
            example = cells[:, first].tobytes().decode()
            amount = split_amount(example)
            places = _places_of_digits(example, amount.digits) if amount else []
            like = _like(cells, cells[:, first], places) & untried
            untried &= ~like
            if amount and places:
                at = slice(None) if like.all() else np.flatnonzero(like)
                if readings := _read(amount, cells[places][:, at]):
                    yield Alike(example, rows[at], readings)


def _by_length(words: pl.Series) -> Iterator[tuple[Positions, Bytes]]:
    lengths = words.str.len_bytes().to_numpy()
    for length in range(max(lengths.min(), 1), min(lengths.max(), _LONGEST) + 1):
        if np.count_nonzero(chosen := lengths == length) >= _FEWEST:
            text = words.filter(chosen).str.join().cast(pl.Binary).item()
            yield np.flatnonzero(chosen), np.frombuffer(text, np.uint8).reshape(-1, length).T.copy()


def _places_of_digits(cell: str, digits: str) -> list[int]:
    """Which of the cell's bytes are the number's digits; the 2 of m2 is not one."""
    # `split_amount` has made all kinds of space alike.
    start = cell.translate(_PLAIN_SPACES).find(digits)
    span = range(start, start + len(digits)) if start >= 0 else ()
    return [len(cell[:at].encode()) for at in span if cell[at].isdigit()]


def _like(cells: Bytes, example: Bytes, places: list[int]) -> Mask:
    """The cells with any digits in those places. A first digit of 0 matters: 0,123 is no 123."""
    lowest, spread = example.copy(), np.zeros_like(example)
    if places:
        lowest[places], spread[places] = _ZERO, 9
        lowest[places[0]], spread[places[0]] = (
            (_ZERO, 0) if example[places[0]] == _ZERO else (_ZERO + 1, 8)
        )
    # A byte below the lowest wraps round to a large one.
    return np.asarray((cells - lowest[:, None] <= spread[:, None]).all(axis=0))


def _read(amount: Amount, digits: Bytes) -> list[Floats | None] | None:
    """None if they are not numbers, or if some overflow."""
    plain = [amount.plain(mark) or "" for mark in MARKS]
    values = {spelling: _values(spelling, digits) for spelling in set(plain) if spelling}
    if not values or any(np.isinf(each).any() for each in values.values()):
        return None
    return list(map(values.get, plain))


def _values(plain: str, digits: Bytes) -> Floats:
    """The number that `plain` spells, with each cell's digits in place of its own."""
    if len(digits) <= _EXACT_DIGITS and "e" not in plain.lower():
        worth = np.array([10**power for power in reversed(range(len(digits)))], float)
        whole = np.einsum("p,pn->n", worth, digits - _ZERO)
        whole /= 10 ** len(plain.partition(".")[2]) * (-1 if plain[0] == "-" else 1)
        return whole
    spelled = np.tile(np.frombuffer(plain.encode(), np.uint8), (digits.shape[1], 1))
    spelled[:, list(map(str.isdigit, plain))] = digits.T
    texts = pl.Series(spelled.view(f"S{len(plain)}").ravel())
    return texts.cast(pl.String).cast(pl.Float64).to_numpy()
