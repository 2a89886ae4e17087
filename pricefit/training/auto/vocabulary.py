"""Which levels, leading phrases and words of the categories get terms, by their counts alone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pricefit.core.arrays import Ints
from pricefit.features.columns import Category, leading_phrases, words_of
from pricefit.tables import Column, level_key

FEWEST_NAMES = 20
FEWEST_WORD_ROWS = 4
# Fewer are slips. Were they a level, an empty cell would be priced like them, and not as unknown.
FEWEST_BLANKS = 3


@dataclass(frozen=True)
class Tally:
    """How many rows have each label of a column, start with each phrase and hold each word."""

    name: str
    labels: Counter[str]
    phrases: Counter[str]
    words: Counter[str]


def tally(column: Column, codes: Ints) -> Tally:
    names = ["", *column.labels]
    rows = np.bincount(codes + 1, minlength=len(names))
    labels = Counter({names[at]: int(rows[at]) for at in np.flatnonzero(rows)})
    if labels[""] < FEWEST_BLANKS:
        del labels[""]
    keys = [(level_key(label), count) for label, count in labels.items()]
    if len(keys) < FEWEST_NAMES or sum(" " in key for key, _ in keys) < len(keys) / 3:
        return Tally(column.name, labels, Counter(), Counter())
    phrases = _shared([(set(leading_phrases(key)) - {""}, count) for key, count in keys])
    words = _shared([(set(words_of(key)), count) for key, count in keys])
    common = Counter({word: count for word, count in words.items() if count >= FEWEST_WORD_ROWS})
    return Tally(column.name, labels, phrases, common)


def _shared(labels: list[tuple[set[str], int]]) -> Counter[str]:
    """Rows per token. A token of one label alone would only repeat that label's term."""
    rows: Counter[str] = Counter()
    owners: Counter[str] = Counter()
    for tokens, count in labels:
        rows.update(dict.fromkeys(tokens, count))
        owners.update(tokens)
    return Counter({token: count for token, count in rows.items() if owners[token] > 1})


def choose_categories(
    tallies: Sequence[Tally], most_terms: int, min_level_rows: int
) -> list[Category]:
    """The categories with their commonest tokens."""
    counts = [
        n
        for each in tallies
        for part in (each.labels, each.phrases, each.words)
        for n in part.values()
    ]
    beyond = sorted(counts, reverse=True)[most_terms : most_terms + 1]
    needed = max(min_level_rows, *(count + 1 for count in beyond), 1)

    def common(tokens: Counter[str]) -> tuple[str, ...]:
        return tuple(sorted((token for token, n in tokens.items() if n >= needed), key=level_key))

    categories = []
    for each in tallies:
        levels, phrases = common(each.labels), common(each.phrases)
        if len(each.labels) < 2 or not (levels or phrases):
            continue
        levels = levels or (min(each.labels, key=lambda label: (-each.labels[label], label)),)
        # Text that has phrases is recognised by them, and its rare labels are legion.
        pooled = () if phrases else tuple(sorted(each.labels.keys() - set(levels)))
        words = common(each.words) if phrases else ()
        categories.append(
            Category(name=each.name, levels=levels, pooled=pooled, phrases=phrases, words=words)
        )
    return categories
