"""Settling a column's decimal mark or date order: read it each way, and see which way fits."""

from collections.abc import Mapping
from dataclasses import dataclass

from pricefit.tables.digest import Digest, Form


@dataclass(frozen=True)
class Verdict[Convention: str]:
    convention: Convention
    shown: bool
    """Whether the column itself shows the convention."""
    doubtful: frozenset[Form] = frozenset()
    """The cells whose value depends on a convention that the column does not show."""
    contested: bool = False
    """Whether some cells speak against the convention."""


def settle[Convention: str](
    digest: Digest, places: Mapping[Convention, int], habit: Convention | None
) -> Verdict[Convention]:
    """`places` has each convention's place in a form's readings; `habit` is the one expected."""
    read = {convention: digest.read_by(place) for convention, place in places.items()}
    best, rival, *_ = sorted(read, key=lambda c: (-digest.count(read[c]), c != habit))
    doubtful = frozenset(
        form
        for form in read[best] & read[rival]
        if form.readings[places[best]] != form.readings[places[rival]]
    )
    wins, losses = digest.count(read[best] - read[rival]), digest.count(read[rival] - read[best])
    doubts = digest.count(doubtful)
    if best == habit or not doubts:
        settled = wins > losses
    else:
        # A stray cell or two must not turn over a column that habit reads well.
        settled = wins > 10 * losses and (habit is None or 20 * wins >= doubts)
    if settled or not doubts:
        return Verdict(best, shown=settled)
    return Verdict(habit or best, shown=False, doubtful=doubtful, contested=wins > 0)


def are_few(digest: Digest, doubtful: frozenset[Form], read: frozenset[Form]) -> bool:
    """In a file to be priced, a few doubtful cells are bad cells, not a doubt about the file."""
    return 2 * digest.count(doubtful) <= digest.count(read)
