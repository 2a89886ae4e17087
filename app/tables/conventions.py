"""Settling a column's decimal mark or date order: read it each way, and see which way fits."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from app.tables.cells import Floats, Mask

Convention = TypeVar("Convention", bound=str)


@dataclass(frozen=True)
class Evidence:
    """Counts of cells, which add up over the chunks of a column."""

    wins: int
    """Cells that only the best convention reads."""
    losses: int
    """Cells that only its rival reads."""
    doubts: int
    """Cells that both read, differently."""

    def settles(self, best: str, habit: str | None) -> bool:
        if best == habit or not self.doubts:
            return self.wins > self.losses
        # A stray cell or two must not turn over a column that habit reads well.
        return self.wins > 10 * self.losses and (habit is None or 20 * self.wins >= self.doubts)


@dataclass(frozen=True)
class Verdict(Generic[Convention]):
    convention: Convention
    shown: bool
    """Whether the column itself shows the convention."""
    doubtful: Mask | None
    """The cells whose value depends on a convention that the column does not show."""
    contested: bool = False
    """Whether some cells speak against the convention."""


def settle(readings: Mapping[Convention, Floats], habit: Convention | None) -> Verdict[Convention]:
    """`readings` has NaN where a convention cannot read a cell; `habit` is the one expected."""
    read = {convention: ~np.isnan(values) for convention, values in readings.items()}
    best, rival, *_ = sorted(read, key=lambda c: (-np.count_nonzero(read[c]), c != habit))
    doubtful = read[best] & read[rival] & (readings[best] != readings[rival])
    evidence = Evidence(
        wins=int(np.count_nonzero(read[best] & ~read[rival])),
        losses=int(np.count_nonzero(read[rival] & ~read[best])),
        doubts=int(np.count_nonzero(doubtful)),
    )
    if evidence.settles(best, habit):
        return Verdict(best, shown=True, doubtful=None)
    if not evidence.doubts:
        return Verdict(best, shown=False, doubtful=None)
    return Verdict(habit or best, shown=False, doubtful=doubtful, contested=evidence.wins > 0)
