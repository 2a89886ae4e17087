"""A column of categories."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from pricefit.errors import InvalidInputError, Notice
from pricefit.tables.cells import Cell, Cells, Locate, factorize, factorize_cells
from pricefit.tables.names import level_key, quote, tidy, yes_no_aliases
from pricefit.tables.types.column import CategoryFormat, Column, ColumnStats, Converted, Converter
from pricefit.tables.types.values import kind_of

MOST_LABELS = 100_000
_LABELS_OF_FREE_TEXT = 100
_SEARCHED_TEXTS = 1_000


@dataclass
class LevelCounts:
    counts: dict[str, int]
    """By spelling, in the order of the file. Of free text, only the first few."""
    too_many: bool
    empty: int
    first_text: Cell | None
    """The first cell that is no number, date or blank."""

    def __post_init__(self) -> None:
        if self.too_many or len(self.counts) > MOST_LABELS:
            few = islice(self.counts, min(_LABELS_OF_FREE_TEXT, MOST_LABELS))
            self.counts, self.too_many = dict.fromkeys(few, 1), True

    def __add__(self, later: LevelCounts) -> LevelCounts:
        counts = Counter(self.counts)
        counts.update(later.counts)
        too_many, first = self.too_many or later.too_many, self.first_text or later.first_text
        return LevelCounts(counts, too_many, self.empty + later.empty, first)


def count_levels(cells: Cells, locate: Locate) -> LevelCounts:
    words, head = cells.text(), cells.text().head(_SEARCHED_TEXTS)
    # A quick test that spares free text being factorized. `LevelCounts` finds what it misses.
    too_many = (
        len(words) > MOST_LABELS
        and 2 * head.n_unique() > _SEARCHED_TEXTS
        and words.fill_null("").n_unique() > MOST_LABELS
    )
    texts, codes = factorize(head) if too_many else cells.cached(factorize_cells)
    first = None
    for code, text in enumerate(texts[:_SEARCHED_TEXTS]):
        if kind_of(text) in ("near", "text"):
            first = locate(int((codes == code).argmax()), text.strip())
            break
    counts = dict(zip(texts, np.bincount(codes).tolist(), strict=True))
    if too_many or len(counts) > _SEARCHED_TEXTS:
        empty = int(np.count_nonzero(cells.empty()))
    else:
        empty = sum(count for text, count in counts.items() if not text.strip())
    return LevelCounts(counts, too_many, empty, first)


def read_categories(stats: ColumnStats, notices: list[Notice]) -> tuple[Column, Converter]:
    found: LevelCounts = stats.found["levels"]
    counts, keys = found.counts.values(), list(map(level_key, found.counts))
    texts = list(map(tidy, found.counts))
    # In a file to be priced, it is for the model to match yes and no to its own levels.
    if not stats.learned and yes_no_aliases(set(keys)):
        commonest = sorted(zip(counts, keys, texts, strict=True), reverse=True)
        text_of = {key: text for _, key, text in reversed(commonest)}
        aliases = yes_no_aliases(dict.fromkeys(key for _, key, _ in commonest))
        keys = [aliases.get(key, key) for key in keys]
        texts = [text_of[key] for key in keys]
    spellings = list(zip(keys, texts, strict=True))
    label_of = dict(spellings)
    if len(label_of) < len(keys):
        votes: Counter[tuple[str, str]] = Counter()
        for spelling, count in zip(spellings, counts, strict=True):
            votes[spelling] += count
        # From the least to the most frequent, so that the last of each level stays.
        label_of = dict(sorted(sorted(votes, reverse=True), key=votes.__getitem__))
    label_of.pop("", None)

    levels = {key: level for level, key in enumerate(sorted(label_of))}
    labels = [key if label_of[key] == key + ".0" else label_of[key] for key in levels]
    codes = {text: levels.get(key, -1) for text, key in zip(found.counts, keys, strict=True)}
    if not found.too_many:
        blanks = sum(count for key, count in zip(keys, counts, strict=True) if not key)
        column = Column(stats.name, CategoryFormat(), labels, blanks, notices=notices)
        return column, partial(_convert, codes)
    problem = InvalidInputError(
        "too_many_levels",
        f"{quote(stats.name)} has more than {MOST_LABELS:,} different values, which is too many "
        "for a category. Leave the column out.",
    )
    column = Column(stats.name, CategoryFormat(), labels, found.empty, 0, notices, problem, True)
    return column, partial(_convert_free_text, codes, stats.learned is None)


def _convert(codes: dict[str, int], cells: Cells) -> Converted:
    texts, picks = cells.cached(factorize_cells)
    return np.array([codes.get(text, -1) for text in texts], np.int32)[picks], {}


def _convert_free_text(codes: dict[str, int], hashed: bool, cells: Cells) -> Converted:
    text = cells.text()
    known = text.replace_strict(codes, default=-1, return_dtype=pl.Int32).to_numpy()
    if not hashed:
        return known, {}
    hashes = (text.hash(0).to_numpy() >> 34).astype(np.int32)
    return np.where((known >= 0) | cells.empty(), known, -2 - hashes), {}
