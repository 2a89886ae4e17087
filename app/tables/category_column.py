"""A column of categories."""

from collections import Counter, defaultdict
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
    keys = [level_key(text) for text in tally.texts]
    spellings: defaultdict[str, list[int]] = defaultdict(list)
    for i, key in enumerate(keys):
        spellings[key].append(i)
    blanks = sum(counts[i] for i in spellings.pop("", []))

    def label(key: str) -> str:
        first, *others = spellings[key]
        text = tidy(tally.texts[first])
        if others:
            votes: Counter[str] = Counter()
            for i in spellings[key]:
                votes[tidy(tally.texts[i])] += counts[i]
            text = min(votes, key=lambda spelling: (-votes[spelling], spelling))
        return key if text == f"{key}.0" else text

    levels = {key: level for level, key in enumerate(sorted(spellings))}
    codes = np.array([levels.get(key, -1) for key in keys], dtype=np.int32)[tally.codes]
    labels = [label(key) for key in levels]
    return Typed(Column(raw.name, CategoryFormat(), labels, blanks, notices=list(notices)), codes)
