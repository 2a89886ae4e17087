"""A batch: the rows that one step of a pass works on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pricefit.core.arrays import Floats, Ints, Mask
from pricefit.features.rows import Rows
from pricefit.training.data.hashing import Hashes


@dataclass(frozen=True, slots=True)
class Batch:
    """Some rows, in order of `groups`: the sets that validation holds out whole.

    `hashes` are equal for rows that must not vouch for each other: those with one value of the
    `group` column, or else with the same content. `id_hashes` are equal for duplicates only, where
    there are ids to tell them by.
    """

    rows: Rows
    prices: Floats
    row_numbers: Ints
    hashes: Hashes
    groups: Ints
    weights: Floats | None
    id_hashes: Hashes | None = None

    def __len__(self) -> int:
        return len(self.prices)

    def take(self, rows: slice | Ints | Mask) -> Batch:
        at = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows
        at = np.flatnonzero(at) if at.dtype == bool else at
        taken = Rows(self.rows.numeric.take(at, axis=1), self.rows.codes.take(at, axis=1))
        columns = self.prices[at], self.row_numbers[at], self.hashes[at], self.groups[at]
        id_hashes = None if self.id_hashes is None else self.id_hashes[at]
        return Batch(taken, *columns, self.weights_at(at), id_hashes)

    @property
    def duplicate_hashes(self) -> Hashes:
        return self.hashes if self.id_hashes is None else self.id_hashes

    def weights_at(self, rows: slice | Ints | Mask) -> Floats | None:
        return None if self.weights is None else self.weights[rows]

    def weighted(self, values: Floats) -> Floats:
        return values if self.weights is None else values * self.weights

    def by_group(self) -> Batch:
        return self.take(np.argsort(self.groups, kind="stable"))

    def spans(self) -> Iterator[tuple[int, slice]]:
        """Each group that has rows here, and where they are."""
        groups = np.arange(int(self.groups[-1]) + 2, dtype=self.groups.dtype)
        for group, (start, stop) in enumerate(pairwise(self.groups.searchsorted(groups).tolist())):
            if start < stop:
                yield group, slice(start, stop)


def join(batches: Sequence[Batch]) -> Batch:
    """The batches end to end; the result is no longer in order of groups."""
    if len(batches) == 1:
        return batches[0]
    weights = [batch.weights for batch in batches if batch.weights is not None]
    id_hashes = [batch.id_hashes for batch in batches if batch.id_hashes is not None]
    return Batch(
        Rows(
            np.hstack([batch.rows.numeric for batch in batches]),
            np.hstack([batch.rows.codes for batch in batches]),
        ),
        np.concatenate([batch.prices for batch in batches]),
        np.concatenate([batch.row_numbers for batch in batches]),
        np.concatenate([batch.hashes for batch in batches]),
        np.concatenate([batch.groups for batch in batches]),
        np.concatenate(weights) if weights else None,
        np.concatenate(id_hashes) if id_hashes else None,
    )
