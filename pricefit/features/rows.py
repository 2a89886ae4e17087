"""Feature values, ready to encode."""

from dataclasses import dataclass

from pricefit.core.arrays import Floats, Ints, Mask

# NaN is a blank cell, which training may have learned from. These mark a value not given.
LEFT_OUT = float("inf")
NO_LEVEL = -1
# A level that was given, but that the model has no term for.
UNSEEN = -2


@dataclass(slots=True)
class Rows:
    """`numeric` (numbers, then dates) and category `codes`, each with one column per row."""

    numeric: Floats
    codes: Ints

    def __len__(self) -> int:
        return self.numeric.shape[1]

    def take(self, rows: slice | Ints | Mask) -> Rows:
        return Rows(self.numeric[:, rows], self.codes[:, rows])
