"""Words that recur among numbers, such as New in a column of ages.

Such a cell is NaN like any blank, and the NaN's payload says which word it is. So code that cares
only for numbers need not know of words, and those that do need no second column.
"""

import numpy as np

from pricefit.core.arrays import Floats, Ints
from pricefit.tables.types.patterns import Pattern, Reading

MOST_WORDS = 7
# High in the payload, where a cast to float32 keeps it.
_SHIFT = 48
_NAN = 0x7FF8 << _SHIFT


def word_value(word: str, words: tuple[str, ...]) -> float:
    return np.uint64(_NAN + (words.index(word) + 1 << _SHIFT)).view(np.float64).item()


def word_codes(values: Floats) -> Ints:
    """For each value, the place of its word in the format's `words`, from 1; otherwise 0."""
    bits = values.astype(np.float64, copy=False).view(np.int64)
    return np.where(np.isnan(values), bits >> _SHIFT & MOST_WORDS, 0)


def words_in(values: Floats, words: tuple[str, ...]) -> list[str | None]:
    """For each value, the word that it stands for, if any."""
    return list(map(dict(enumerate(words, 1)).get, word_codes(values).tolist()))


def recurring(reading: Reading, least: float) -> list[Pattern]:
    """The unreadable words that fill at least so many cells, the commonest first."""
    counts = reading.counts
    words = [
        pattern
        for pattern in reading.rejected
        if counts.sizes[pattern] >= least
        and pattern.origin == "text"
        and any(map(str.isalpha, pattern.unit))
        and not any(map(str.isdigit, counts.first[pattern][0].text))
    ]
    return sorted(words, key=lambda pattern: (-counts.sizes[pattern], pattern.unit))
