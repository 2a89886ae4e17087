"""Applying the number parser to a whole chunk, at numpy's speed.

Cells such as $1,234.00 and $9,870.15 differ only in their digits. The parser reads one of them.
The others, except 0 and 1, have the same pattern, and their values are sums of their digits.
"""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pricefit.core.arrays import Floats
from pricefit.tables.cells import FEW_CELLS, Cells, Mask, Positions, factorize
from pricefit.tables.types.number import MARKS, parse_number, split_amount
from pricefit.tables.types.patterns import ANY_WORDS, MOST_UNITS, Parsed, Pattern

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


def parse_numbers(cells: Cells) -> Parsed:
    assert cells.words is not None
    words, rows = cells.words, np.arange(len(cells.words))
    if words.has_nulls():
        words, rows = words.drop_nulls(), rows[words.is_not_null().to_numpy()]
    readings = [np.full(len(words), np.nan) for _ in MARKS]
    codes = np.full(len(words), -1, np.int16)
    patterns: dict[Pattern, int] = {}
    for example, at, values in _read_alike(words) if len(words) >= FEW_CELLS else ():
        pattern = parse_number(example)[0]._replace(zero=False, binary=False)
        codes[at] = patterns.setdefault(pattern, len(patterns))
        for convention, read in values.items():
            readings[convention][at] = read
            if not pattern.unit:
                codes[at[(read == 0) | (read == 1)]] = -1

    rest = np.flatnonzero(codes < 0)
    texts, picks = factorize(words.gather(rest) if patterns else words)
    parsed = list(map(parse_number, texts))
    units: Counter[str] = Counter()
    for (pattern, _), count in zip(parsed, np.bincount(picks).tolist(), strict=True):
        units[pattern.unit] += count
    usual = {"", *dict(units.most_common(MOST_UNITS))}
    rare = Pattern((0, 0), unit=ANY_WORDS), [math.nan] * 2
    parsed = [each if each[0].unit in usual else rare for each in parsed]
    for convention, column in enumerate(readings):
        column[rest] = np.array([both[convention] for _, both in parsed])[picks]
    own = [patterns.setdefault(pattern, len(patterns)) for pattern, _ in parsed]
    codes[rest] = np.array(own, np.int16)[picks]
    return Parsed(words, rows, readings, list(patterns), codes)


def _read_alike(words: pl.Series) -> Iterator[tuple[str, Positions, dict[int, Floats]]]:
    """Most of the numbers, in groups: an example, its rows, and their values by convention."""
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
                plain = {i: text for i, mark in enumerate(MARKS) if (text := amount.plain(mark))}
                values = {text: _values(text, cells[places][:, at]) for text in {*plain.values()}}
                if values and not any(np.isinf(each).any() for each in values.values()):
                    yield example, rows[at], {i: values[text] for i, text in plain.items()}


def _by_length(words: pl.Series) -> Iterator[tuple[Positions, Bytes]]:
    lengths = words.str.len_bytes().to_numpy()
    for length in range(max(lengths.min(), 1), min(lengths.max(), _LONGEST) + 1):
        if np.count_nonzero(chosen := lengths == length) >= _FEWEST:
            text = words.filter(chosen).str.join().cast(pl.Binary).item()
            yield np.flatnonzero(chosen), np.frombuffer(text, np.uint8).reshape(-1, length).T.copy()


def _places_of_digits(cell: str, digits: str) -> list[int]:
    """Which of the cell's bytes are the number's digits; the 2 of m2 is not one."""
    # `split_amount` has turned every kind of space into a plain one.
    start = cell.translate(_PLAIN_SPACES).find(digits)
    span = range(start, start + len(digits)) if start >= 0 else ()
    return [len(cell[:at].encode()) for at in span if cell[at].isdigit()]


def _like(cells: Bytes, example: Bytes, places: list[int]) -> Mask:
    """The cells with any digits in those places. A leading 0 is another pattern, as in 0,123."""
    lowest, spread = example.copy(), np.zeros_like(example)
    if places:
        lowest[places], spread[places] = _ZERO, 9
        lowest[places[0]], spread[places[0]] = (
            (_ZERO, 0) if example[places[0]] == _ZERO else (_ZERO + 1, 8)
        )
    # A byte below the lowest wraps round to a large one.
    return np.asarray((cells - lowest[:, None] <= spread[:, None]).all(axis=0))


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
