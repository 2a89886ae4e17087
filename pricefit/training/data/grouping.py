"""Rows that share a value of the `group` column, which validation must not part."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from pricefit.core.arrays import Floats, Ints, Mask
from pricefit.parallel import spread
from pricefit.tables import Chunk, Table
from pricefit.training.data import hashing
from pricefit.training.data.hashing import Hashes
from pricefit.training.data.selection.head import as_floats


@dataclass(frozen=True)
class Grouping:
    """The `values` that several rows have, in order, each with its hash, fold and latest time.

    Any other row keeps its own hash, and so stays in one fold with its duplicates.
    """

    column: str
    values: Floats
    hashes: Hashes
    folds: Ints
    times: Floats

    @classmethod
    def of(
        cls,
        table: Table,
        column: str,
        time: str | None,
        usable: Callable[[Chunk], Mask],
        seed: int,
        folds: int,
    ) -> Self:
        """A pass, which takes memory for two numbers a row."""

        def gather(read: Callable[[], Chunk]) -> Floats:
            chunk = read()
            both = np.array([as_floats(chunk.values[name]) for name in (column, time or column)])
            return both[:, usable(chunk) & ~np.isnan(both[0])]

        cells, times = np.hstack(list(spread(gather, table.readers)))
        values, which, rows = np.unique(cells, return_inverse=True, return_counts=True)
        latest = np.full(len(values), np.nan)
        np.fmax.at(latest, which, times)
        values, multipliers = values[rows > 1], hashing.column_multipliers([column], seed)
        hashes = hashing.finish(hashing.hash_numeric([values], multipliers))
        # Dealt out in turn, since by chance a few groups would leave some folds empty.
        dealt = np.argsort(np.argsort(hashes)) % folds
        return cls(column, values, hashes, dealt, latest[rows > 1])

    def find(self, cells: Floats) -> tuple[Mask, Ints]:
        """Which of the column's cells are in a group, and in which."""
        at = self.values.searchsorted(cells)
        found = np.append(self.values, np.nan)[at] == cells
        return found, at[found]
