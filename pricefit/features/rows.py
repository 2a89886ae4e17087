"""Feature values, ready to encode."""

from dataclasses import dataclass

from pricefit.core.arrays import Floats, Ints, Mask

# NaN is a blank cell, which training may have learned from. These mark what was not said.
LEFT_OUT = float("inf")
NO_LEVEL = -1


@dataclass(slots=True)
class Rows:
    """`measures` (numbers, then dates) and category `codes`: lines that are n rows long."""

    measures: Floats
    codes: Ints

    def __len__(self) -> int:
        return self.measures.shape[1]

    def take(self, rows: slice | Ints | Mask) -> Rows:
        return Rows(self.measures[:, rows], self.codes[:, rows])
