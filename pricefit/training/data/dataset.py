"""The rows that training uses: batches in memory, or chunks of files read anew at each pass.

A pass summarises each batch and adds the summaries up, so it is the same code for both, and
for chunks that other machines read.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import chain, islice
from operator import add

import numpy as np

from pricefit.core.arrays import Ints, Mask
from pricefit.errors import Notice
from pricefit.features.columns import Category
from pricefit.features.feature_set import FeatureSet
from pricefit.features.rows import Rows
from pricefit.model.summary import Dropped
from pricefit.parallel import in_parallel, spread
from pricefit.tables import Column
from pricefit.training.data.batch import Batch, join
from pricefit.training.data.constraints import Constraints
from pricefit.training.data.hashing import Hashes, finish

LARGEST_HASH = 2**64 - 1
# When the rows are not in memory, duplicates are counted among about this many.
HASHED_ROWS = 400_000


@dataclass(frozen=True)
class Schema:
    """A dataset's columns, and what reading left out or noticed.

    `candidates` are the names of `numeric` and `categories` in the table's order. `free_text`
    says why a plain line cannot use some of them.
    """

    target: Column
    numeric: list[Column]
    categories: list[Column]
    candidates: list[str]
    free_text: dict[str, str]
    time_column: str | None
    constraints: Constraints
    dropped: list[Dropped]
    notices: list[Notice]
    table_rows: int
    _lookups: dict[tuple[int, Category], Ints] = field(default_factory=dict, init=False)

    @property
    def rows_skipped(self) -> int:
        return self.target.blanks + self.target.unreadable

    def recoder(self, features: FeatureSet) -> Callable[[Rows], Rows]:
        """Turns these columns and their label indexes into features and level codes."""
        numeric_at = {column.name: at for at, column in enumerate(self.numeric)}
        order = [numeric_at[feature.name] for feature in features.numeric]
        unchanged = order == list(numeric_at.values())
        category_at = {column.name: at for at, column in enumerate(self.categories)}
        lookups = []
        for category, lines in zip(features.categories, features.code_slices, strict=True):
            at = category_at[category.name]
            lookups.append((at, lines, self._lookup(at, category)))

        def recode(rows: Rows) -> Rows:
            codes = np.empty((features.code_count, len(rows)), np.int32)
            for at, lines, lookup in lookups:
                lookup.take(rows.codes[at], axis=1, out=codes[lines], mode="wrap")
            return Rows(rows.numeric if unchanged else rows.numeric[order], codes)

        return recode

    def _lookup(self, at: int, category: Category) -> Ints:
        """The codes of each label. Designs share their categories, and labels may be many."""
        if (key := (at, category)) not in self._lookups:
            codes = [category.codes(label) for label in [*self.categories[at].labels, ""]]
            self._lookups[key] = np.array(codes, np.int32).T
        return self._lookups[key]


@dataclass(frozen=True)
class RowCounts:
    """How many rows there are, the range of their prices, and all or a share of their hashes."""

    rows: int = 0
    lowest: float = np.inf
    highest: float = -np.inf
    not_positive: int = 0
    hashes: tuple[Hashes, ...] = ()
    duplicate_hashes: tuple[Hashes, ...] = ()

    def __add__(self, other: RowCounts) -> RowCounts:
        return RowCounts(
            self.rows + other.rows,
            min(self.lowest, other.lowest),
            max(self.highest, other.highest),
            self.not_positive + other.not_positive,
            self.hashes + other.hashes,
            self.duplicate_hashes + other.duplicate_hashes,
        )


@dataclass
class Dataset:
    """Typed rows with their prices and folds: `batches`, or else `readers` that each give some."""

    schema: Schema
    batches: Sequence[Batch] = ()
    readers: Sequence[Callable[[], Iterable[Batch]]] = field(default=(), kw_only=True)

    def summaries[Summary](self, summary_of: Callable[[Batch], Summary]) -> Iterable[Summary]:
        """One pass. Each summary covers one or more batches, none of them empty."""
        if not self.readers:
            return in_parallel(summary_of, [batch for batch in self.batches if len(batch)])

        def summarise(read: Callable[[], Iterable[Batch]]) -> list[Summary]:
            summaries = map(summary_of, filter(len, read()))
            return [reduce(add, summaries, first) for first in islice(summaries, 1)]

        return chain.from_iterable(spread(summarise, self.readers))

    def total[Summary](self, summary_of: Callable[[Batch], Summary]) -> Summary:
        return reduce(add, self.summaries(summary_of))

    def __len__(self) -> int:
        return self.counts.rows

    @cached_property
    def counts(self) -> RowCounts:
        limit = _hash_limit(HASHED_ROWS, self.schema.table_rows) if self.readers else None

        def count(batch: Batch) -> RowCounts:
            prices, hashes = batch.prices, (batch.hashes, batch.duplicate_hashes)
            counted = [(each if limit is None else each[each <= limit],) for each in hashes]
            lowest, highest = float(prices.min()), float(prices.max())
            return RowCounts(len(prices), lowest, highest, int(np.sum(prices <= 0)), *counted)

        return reduce(add, self.summaries(count), RowCounts())

    def filter(self, wanted: Callable[[Batch], Mask]) -> Dataset:
        return self._changed(lambda batch: batch.take(wanted(batch)))

    def map(self, change: Callable[[Batch], Batch]) -> Dataset:
        """The same rows in another form, which need not be counted again."""
        changed = self._changed(change)
        changed.counts = self.counts
        return changed

    def recoded(self, features: FeatureSet) -> Dataset:
        recode = self.schema.recoder(features)
        return self.map(lambda batch: replace(batch, rows=recode(batch.rows)))

    def sampler(self, rows: int) -> Callable[[Batch], Mask]:
        """Picks about this many rows at random; all, if there are no more."""
        limit = _hash_limit(rows, len(self))
        # Picking by content makes the order of the rows irrelevant. Where a few rows repeat
        # many times, though, it would pick too few different ones.
        if rows >= len(self) or self._distinct_hashes(limit) > rows / 10:
            return lambda batch: batch.hashes <= limit
        return lambda batch: finish(batch.row_numbers.astype(np.uint64)) <= limit

    def sample(self, rows: int) -> Batch:
        picks = self.sampler(rows)
        return join(self.total(lambda batch: [batch.take(picks(batch))]))

    def without_duplicates(self) -> Dataset:
        """This takes memory for two numbers a row."""
        pairs = self.total(lambda batch: [(batch.duplicate_hashes, batch.row_numbers)])
        hashes, numbers = map(np.concatenate, zip(*pairs, strict=True))
        first = np.zeros(numbers.max() + 1, bool)
        first[numbers[np.unique(hashes, return_index=True)[1]]] = True
        return self.filter(lambda batch: first[batch.row_numbers])

    def _distinct_hashes(self, limit: np.uint64) -> int:
        picked = np.concatenate([hashes[hashes <= limit] for hashes in self.counts.hashes])
        return int(np.count_nonzero(np.diff(np.sort(picked))))

    def _changed(self, change: Callable[[Batch], Batch]) -> Dataset:
        def reader(read: Callable[[], Iterable[Batch]]) -> Callable[[], Iterable[Batch]]:
            return lambda: map(change, filter(len, read()))

        batches = list(map(change, filter(len, self.batches)))
        return Dataset(self.schema, batches, readers=list(map(reader, self.readers)))


def _hash_limit(wanted: int, rows: int) -> np.uint64:
    """About `wanted` of so many random hashes are no larger than this."""
    return np.uint64(min(LARGEST_HASH * wanted // rows, LARGEST_HASH))
