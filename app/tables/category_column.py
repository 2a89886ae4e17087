"""A column of categories."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from app.errors import Notice
from app.tables.cells import Tally
from app.tables.column import Column, Raw, Typed
from app.tables.formats import CategoryFormat
from app.tables.names import level_key, tidy


def read_categories(raw: Raw, notices: Sequence[Notice] = ()) -> Typed:
    tally = Tally.of(raw.cells.text())
    counts = np.bincount(tally.codes, minlength=len(tally.texts)).tolist()
    keys = list(map(level_key, tally.texts))
    spellings = list(map(tidy, tally.texts))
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
    codes = np.array([levels.get(key, -1) for key in keys], dtype=np.int32)[tally.codes]
    blanks = sum(count for key, count in zip(keys, counts, strict=True) if not key)
    return Typed(Column(raw.name, CategoryFormat(), labels, blanks, notices=list(notices)), codes)
