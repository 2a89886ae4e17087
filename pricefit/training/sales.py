"""The rows that training uses: blocks in memory, or parts of files read anew at each pass.

A pass summarises each block and adds the summaries up, so it is the same code for both, and
for parts that other machines read.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import chain, islice
from operator import add

import numpy as np

from pricefit.core.arrays import Mask
from pricefit.features.rows import Rows
from pricefit.parallel import in_parallel, spread
from pricefit.tables import Part
from pricefit.training.blocks import Block, join
from pricefit.training.hashing import Hashes, scramble

LARGEST_HASH = 2**64 - 1
# Duplicates are counted among about this many rows, when there are too many to keep.
CENSUS_ROWS = 400_000


@dataclass(frozen=True)
class Census:
    """How many rows there are, the range of their prices, and all or a share of their hashes."""

    rows: int
    lowest: float
    highest: float
    not_positive: int
    parts: tuple[Hashes, ...]

    def __add__(self, other: Census) -> Census:
        return Census(
            self.rows + other.rows,
            min(self.lowest, other.lowest),
            max(self.highest, other.highest),
            self.not_positive + other.not_positive,
            self.parts + other.parts,
        )

    @cached_property
    def hashes(self) -> Hashes:
        """In order."""
        hashes = np.concatenate(self.parts)
        hashes.sort()
        return hashes


class Sales(ABC):
    @abstractmethod
    def summaries[Summary](self, summary_of: Callable[[Block], Summary]) -> Iterable[Summary]:
        """One pass. Each summary covers one or more blocks, none of them empty."""

    @abstractmethod
    def mapped(self, change: Callable[[Block], Block]) -> Sales: ...

    def total[Summary](self, summary_of: Callable[[Block], Summary]) -> Summary:
        return reduce(add, self.summaries(summary_of))

    def __len__(self) -> int:
        return self.census.rows

    @cached_property
    def census(self) -> Census:
        limit = self._census_limit()

        def count(block: Block) -> Census:
            prices, hashes = block.prices, block.hashes
            counted = hashes if limit is None else hashes[hashes <= limit]
            not_positive = int(np.count_nonzero(prices <= 0))
            return Census(
                len(prices), float(prices.min()), float(prices.max()), not_positive, (counted,)
            )

        return reduce(add, self.summaries(count), Census(0, np.inf, -np.inf, 0, ()))

    def _census_limit(self) -> np.uint64 | None:
        return None

    def keep(self, wanted: Callable[[Block], Mask]) -> Sales:
        return self.mapped(lambda block: block.take(wanted(block)))

    def recode(self, rows_of: Callable[[Rows], Rows]) -> Sales:
        return self.rewrite(lambda block: replace(block, rows=rows_of(block.rows)))

    def rewrite(self, change: Callable[[Block], Block]) -> Sales:
        """The same rows in another form, which need not be counted again."""
        rewritten = self.mapped(change)
        rewritten.census = self.census
        return rewritten

    def sampler(self, rows: int) -> Callable[[Block], Mask]:
        """Picks about this many rows at random; all, if there are no more."""
        limit = np.uint64(min(LARGEST_HASH * rows // len(self), LARGEST_HASH))
        picked = self.census.hashes[: self.census.hashes.searchsorted(limit, "right")]
        # By content, the order of the rows does not matter. Where the same rows come over and
        # over, though, content would pick too few different ones.
        if rows >= len(self) or np.count_nonzero(np.diff(picked)) > rows / 10:
            return lambda block: block.hashes <= limit
        return lambda block: scramble(scramble(block.row_numbers.astype(np.uint64))) <= limit

    def sample(self, rows: int) -> Block:
        picks = self.sampler(rows)
        return join(self.total(lambda block: [block.take(picks(block))]))

    def without_duplicates(self) -> Sales:
        """This takes memory for two numbers a row."""
        pairs = self.total(lambda block: [(block.hashes, block.row_numbers)])
        hashes, numbers = map(np.concatenate, zip(*pairs, strict=True))
        first = np.zeros(numbers.max() + 1, bool)
        first[numbers[np.unique(hashes, return_index=True)[1]]] = True
        return self.keep(lambda block: first[block.row_numbers])


class KeptSales(Sales):
    def __init__(self, blocks: Iterable[Block]) -> None:
        self._blocks = [block for block in blocks if len(block)]

    def summaries[Summary](self, summary_of: Callable[[Block], Summary]) -> Iterable[Summary]:
        return in_parallel(summary_of, self._blocks)

    def mapped(self, change: Callable[[Block], Block]) -> Sales:
        return KeptSales(map(change, self._blocks))


class StreamedSales(Sales):
    def __init__(self, parts: Sequence[Part], blocks_of: Callable[[Part], Iterable[Block]]) -> None:
        self._parts, self._blocks_of = parts, blocks_of

    def summaries[Summary](self, summary_of: Callable[[Block], Summary]) -> Iterable[Summary]:
        blocks_of = self._blocks_of

        def of_part(part: Part) -> list[Summary]:
            summaries = (summary_of(block) for block in blocks_of(part) if len(block))
            return [reduce(add, summaries, first) for first in islice(summaries, 1)]

        return chain.from_iterable(spread(of_part, self._parts))

    def mapped(self, change: Callable[[Block], Block]) -> Sales:
        blocks_of = self._blocks_of
        return StreamedSales(self._parts, lambda part: map(change, filter(len, blocks_of(part))))

    def _census_limit(self) -> np.uint64 | None:
        rows = sum(part.rows for part in self._parts)
        return np.uint64(LARGEST_HASH * CENSUS_ROWS // rows) if rows > CENSUS_ROWS else None
