"""A block: some rows of sales, as many as one step of a pass works on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pricefit.core.arrays import Floats, Ints, Mask
from pricefit.features.rows import Rows
from pricefit.training.hashing import Hashes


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

    def take(self, rows: Ints | Mask) -> Block:
        at = np.flatnonzero(rows) if rows.dtype == bool else rows
        taken = Rows(self.rows.measures.take(at, axis=1), self.rows.codes.take(at, axis=1))
        return Block(taken, self.prices[at], self.row_numbers[at], self.hashes[at], self.groups[at])

    def by_group(self) -> Block:
        return self.take(np.argsort(self.groups, kind="stable"))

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
