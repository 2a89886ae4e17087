"""What is known of a column from all its parts, and how the reader of a type asks for more."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from pricefit.errors import InvalidInputError, Notice, counted
from pricefit.tables.cells import Cells
from pricefit.tables.census import Census
from pricefit.tables.column import Column, Typed, Values
from pricefit.tables.digest import Digest, Form, Parsed
from pricefit.tables.formats import DateFormat, NumberFormat
from pricefit.tables.sheet import RawTable
from pricefit.tables.wording import quote

Probe = Literal["kinds", "numbers", "spelled", "dates", "levels"]
Findings = dict[Probe, Any]
"""What each probe found. The findings of two parts add up."""


class UnprobedError(Exception):
    """The column cannot be settled until its rows have been read with this probe."""

    def __init__(self, probe: Probe) -> None:
        self.probe = probe


@dataclass
class Evidence:
    name: str
    sheet: RawTable
    findings: Findings = field(default_factory=dict)
    census: Census = field(init=False)
    """There once anything has been found."""

    def of(self, probe: Probe) -> Any:
        if probe not in self.findings:
            raise UnprobedError(probe)
        return self.findings[probe]


@dataclass(frozen=True)
class Attempt:
    """A column read as numbers or dates, which may yet turn out to be text."""

    evidence: Evidence
    format: NumberFormat | DateFormat
    digest: Digest
    parse: Callable[[Cells], Parsed]
    place: int
    """Of the convention, in a form's readings."""
    accepted: frozenset[Form]
    problem: InvalidInputError | None = None
    notices: tuple[Notice, ...] = ()

    @property
    def rejected(self) -> frozenset[Form]:
        return frozenset(self.digest.groups) - self.accepted

    def holds(self) -> bool:
        """Whether enough cells were read for the column to be of this type."""
        # A workbook gives its errors as blanks, so in text they do not count either.
        bad = self.digest.count(form for form in self.rejected if form.origin != "error")
        return 10 * bad <= self.digest.rows and bad < self.digest.count(self.accepted)

    def examples(self) -> str:
        cells = self.digest.examples(self.rejected)
        return ", ".join(map(self.evidence.census.cite, cells))

    def typed(self) -> Typed:
        name, notices = self.evidence.name, list(self.notices)
        unreadable = self.digest.count(self.rejected)
        if unreadable:
            kind = f"a {self.format.type}"
            if isinstance(self.format, NumberFormat) and self.format.unit:
                kind += f" in {quote(self.format.unit)}"
            message = (
                f"{quote(name)}: {counted(unreadable, 'cell')} could not be read as "
                f"{kind} and {'is' if unreadable == 1 else 'are'} treated as blank: "
                f"{self.examples()}."
            )
            notices.append(Notice("unreadable_cells", message))
        blanks = self.digest.rows - self.digest.count(self.digest.groups)
        column = Column(name, self.format, [], blanks, unreadable, notices, self.problem)
        return Typed(column, partial(_values, self.parse, self.place, self.accepted))


def _values(
    parse: Callable[[Cells], Parsed], place: int, accepted: frozenset[Form], cells: Cells
) -> Values:
    parsed = cells.once(parse)
    return Values(parsed.values(place, accepted), parsed.unreadable(accepted))
