"""A column of categories."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from pricefit.errors import InvalidInputError, Notice
from pricefit.tables.cells import Cells, Positions, Tally
from pricefit.tables.column import Column, Typed, Values
from pricefit.tables.evidence import Evidence
from pricefit.tables.formats import CategoryFormat
from pricefit.tables.kinds import kind_of
from pricefit.tables.names import level_key, tidy
from pricefit.tables.section import Cell
from pricefit.tables.wording import quote

MOST_LABELS = 100_000
_LABELS_OF_FREE_TEXT = 100
_SEARCHED_TEXTS = 1_000


@dataclass(frozen=True)
class Levels:
    counts: dict[str, int]
    """By spelling, in the order of the file."""
    too_many: bool
    empty: int
    first_text: Cell | None
    """The first cell that is no number, date or blank."""

    @classmethod
    def of(cls, cells: Cells, section: int, row_numbers: Positions) -> Levels:
        words = cells.text()
        too_many = _has_too_many(words)
        tally = Tally.of(words.head(_SEARCHED_TEXTS)) if too_many else cells.once(Tally.of_cells)
        first = None
        for code, text in enumerate(tally.texts[:_SEARCHED_TEXTS]):
            if kind_of(text) in ("near", "text"):
                first = Cell(
                    section, int(row_numbers[(tally.codes == code).argmax()]), text.strip()
                )
                break
        counts = dict(zip(tally.texts, tally.counts(), strict=True))
        if too_many or len(counts) > _SEARCHED_TEXTS:
            empty = int(np.count_nonzero(cells.blank()))
        else:
            empty = sum(count for text, count in counts.items() if not text.strip())
        return cls._bounded(counts, too_many, empty, first)

    def __add__(self, later: Levels) -> Levels:
        counts = Counter(self.counts)
        if not self.too_many:
            counts.update(later.counts)
        too_many, first = self.too_many or later.too_many, self.first_text or later.first_text
        return self._bounded(counts, too_many, self.empty + later.empty, first)

    @classmethod
    def _bounded(
        cls, counts: dict[str, int], too_many: bool, empty: int, first: Cell | None
    ) -> Levels:
        if too_many := too_many or len(counts) > MOST_LABELS:
            counts = dict.fromkeys(islice(counts, min(_LABELS_OF_FREE_TEXT, MOST_LABELS)), 1)
        return cls(counts, too_many, empty, first)


def _has_too_many(words: pl.Series) -> bool:
    """A quick test that spares free text its tally. What it misses, the tally finds."""
    return (
        len(words) > MOST_LABELS
        and 2 * words.head(_SEARCHED_TEXTS).n_unique() > _SEARCHED_TEXTS
        and words.fill_null("").n_unique() > MOST_LABELS
    )


def read_categories(evidence: Evidence, notices: Sequence[Notice] = ()) -> Typed:
    found: Levels = evidence.of("levels")
    counts = list(found.counts.values())
    keys = list(map(level_key, found.counts))
    spellings = list(map(tidy, found.counts))
    label_of = dict(zip(keys, spellings, strict=True))
    if len(label_of) < len(keys):
        votes: Counter[tuple[str, str]] = Counter()
        for key, spelling, count in zip(keys, spellings, counts, strict=True):
            votes[key, spelling] += count
        # From the least to the most frequent, so that the last of each level stays.
        label_of = dict(sorted(sorted(votes, reverse=True), key=votes.__getitem__))
    label_of.pop("", None)

    levels = {key: level for level, key in enumerate(sorted(label_of))}
    labels = [key if label_of[key] == key + ".0" else label_of[key] for key in levels]
    codes = {text: levels.get(key, -1) for text, key in zip(found.counts, keys, strict=True)}
    blanks = sum(count for key, count in zip(keys, counts, strict=True) if not key)
    column = Column(
        evidence.name,
        CategoryFormat(),
        labels,
        blanks=found.empty if found.too_many else blanks,
        notices=list(notices),
        problem=_free_text(evidence.name) if found.too_many else None,
        too_many_labels=found.too_many,
    )
    return Typed(column, partial(_few_of_many if found.too_many else _levels, codes))


def _levels(codes: dict[str, int], cells: Cells) -> Values:
    tally = cells.once(Tally.of_cells)
    levels = np.array([codes.get(text, -1) for text in tally.texts], np.int32)
    return Values(levels[tally.codes], {})


def _few_of_many(codes: dict[str, int], cells: Cells) -> Values:
    """Spares the tally of a column whose cells all differ."""
    levels = cells.text().replace_strict(codes, default=-1, return_dtype=pl.Int32)
    return Values(levels.to_numpy(), {})


def _free_text(name: str) -> InvalidInputError:
    return InvalidInputError(
        "too_many_levels",
        f"{quote(name)} has more than {MOST_LABELS:,} different values, which is too many for "
        "a category. Leave the column out.",
    )
