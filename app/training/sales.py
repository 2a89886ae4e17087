"""The rows that training uses, in blocks that each pass can summarise on its own."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

import numpy as np

from app.core.arrays import Floats, Ints, Mask
from app.features.rows import Rows
from app.parallel import in_parallel
from app.training.hashing import Hashes

Summary = TypeVar("Summary")
FEWEST_SAMPLED = 1000


@dataclass(frozen=True, slots=True)
class Block:
    """Some rows, in order of `groups`: the sets that validation holds out whole."""

    rows: Rows
    prices: Floats
    row_numbers: Ints
    hashes: Hashes
    groups: Ints

    def __len__(self) -> int:
        return len(self.prices)

    def take(self, rows: Ints | Mask) -> "Block":
        at = np.flatnonzero(rows) if rows.dtype == bool else rows
        taken = Rows(self.rows.measures.take(at, axis=1), self.rows.codes.take(at, axis=1))
        return Block(taken, self.prices[at], self.row_numbers[at], self.hashes[at], self.groups[at])

    def spans(self) -> Iterator[tuple[int, slice]]:
        """Each group that has rows here, and where they are."""
        groups = np.arange(int(self.groups[-1]) + 2, dtype=self.groups.dtype)
        for group, (start, stop) in enumerate(pairwise(self.groups.searchsorted(groups).tolist())):
            if start < stop:
                yield group, slice(start, stop)


def join(blocks: Sequence[Block]) -> Block:
    """The blocks end to end; the result is no longer in order of groups."""
    if len(blocks) == 1:
        return blocks[0]
    return Block(
        Rows(
            np.hstack([block.rows.measures for block in blocks]),
            np.hstack([block.rows.codes for block in blocks]),
        ),
        np.concatenate([block.prices for block in blocks]),
        np.concatenate([block.row_numbers for block in blocks]),
        np.concatenate([block.hashes for block in blocks]),
        np.concatenate([block.groups for block in blocks]),
    )


@dataclass(frozen=True)
class Sales:
    blocks: list[Block]

    def __len__(self) -> int:
        return sum(map(len, self.blocks))

    def summarise(self, summary_of: Callable[[Block], Summary]) -> Iterator[Summary]:
        """One pass: the summary of each block, for the caller to merge."""
        return in_parallel(summary_of, self.blocks)

    def keep(self, wanted: Callable[[Block], Mask]) -> "Sales":
        blocks = (block.take(wanted(block)) for block in self.blocks)
        return Sales([block for block in blocks if len(block)])

    def joined(self) -> "Sales":
        """As one block."""
        block = join(self.blocks)
        return Sales([block.take(np.argsort(block.groups, kind="stable"))])

    def recode(self, rows_of: Callable[[Rows], Rows]) -> "Sales":
        recoded = Sales([replace(block, rows=rows_of(block.rows)) for block in self.blocks])
        vars(recoded)["distinct_hashes"] = self.distinct_hashes
        return recoded

    @cached_property
    def distinct_hashes(self) -> Hashes:
        hashes = np.concatenate([block.hashes for block in self.blocks])
        hashes.sort()
        return hashes[np.append(True, hashes[1:] != hashes[:-1])]

    def sampling_limit(self, rows: int) -> np.uint64:
        """About this many rows have a hash no greater than the limit; all, if there are fewer."""
        distinct = len(self.distinct_hashes)
        wanted = max(distinct * rows // len(self), FEWEST_SAMPLED)
        return self.distinct_hashes[min(wanted, distinct) - 1]

    def sample(self, rows: int) -> Block:
        """A random sample that does not depend on the order of the rows."""
        limit = self.sampling_limit(rows)
        return join(self.keep(lambda block: block.hashes <= limit).blocks)

    def without_duplicates(self) -> "Sales":
        hashes = np.concatenate([block.hashes for block in self.blocks])
        first = np.zeros(len(hashes), bool)
        first[np.unique(hashes, return_index=True)[1]] = True
        masks = iter(np.split(first, np.cumsum([len(block) for block in self.blocks])))
        return self.keep(lambda _: next(masks))
