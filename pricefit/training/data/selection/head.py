"""A table's first rows, from which its columns are judged without a pass over the rest."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pricefit.core.arrays import Floats
from pricefit.tables import Chunk, Table

MOST_ROWS = 100_000
MOST_CELLS = 5_000_000


class Head:
    """The same rows, wherever the chunks were cut."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.rows = min(table.rows, MOST_ROWS, MOST_CELLS // max(len(table.columns), 1))

    def values(self, name: str) -> Floats:
        parts = [chunk.values[name][: self.rows] for chunk in self._chunks]
        return as_floats(parts[0] if len(parts) == 1 else np.concatenate(parts)[: self.rows])

    @cached_property
    def _chunks(self) -> list[Chunk]:
        chunks, rows = [], 0
        for chunk in self.table.chunks():
            chunks.append(chunk)
            if (rows := rows + len(chunk.row_numbers)) >= self.rows:
                break
        return chunks


def as_floats(values: NDArray[Any]) -> Floats:
    """A chunk's numbers, or the codes of its levels, with NaN for a blank."""
    return values if values.dtype.kind == "f" else np.where(values == -1, np.nan, values)
