"""Counting the cells of a number or date column by the pattern in which they are written.

A convention is a decimal mark or an order of day and month, given by its index. Cells of one
pattern fare alike under every convention, so the counts decide a column as its cells would.
Counts add up, so chunks can be read apart.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pricefit.core.arrays import Floats
from pricefit.errors import InvalidInputError, Notice
from pricefit.tables.names import name_key
from pricefit.tables.types.column import Converted, DateFormat, NumberFormat

if TYPE_CHECKING:
    import polars as pl

    from pricefit.tables.cells import Cell, Cells, Locate, Positions

# Addresses read as numbers with a unit for each street. Past this many, the rest are alike.
MOST_UNITS = 200
ANY_WORDS = "*"
_EXAMPLES = 3
_NUMERALS = re.compile(r"[-+−.,'’()\s\d]+")
_BLANKS = frozenset(
    {"", "-", "--", "–", "—", ".", "..", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "\\n"}
    | {"nan", "nat", "null", "none"}
)
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#{3,}|Err:[0-9]{3}")


def is_blank(cell: str) -> bool:
    """Whether a cell among numbers or dates says that there is no value."""
    return cell.strip().lower() in _BLANKS


def is_spreadsheet_error(cell: str) -> bool:
    return _SPREADSHEET_ERROR.fullmatch(cell.strip()) is not None


def words_of(cell: str) -> str:
    """What a cell has besides numbers, by which a model knows the kinds that it could not read."""
    return _NUMERALS.sub(" ", name_key(cell.strip()[:500])).strip()[:40]


class Pattern(NamedTuple):
    readings: tuple[int, ...]
    """One for each convention: 0 if it cannot read the cell, and equal where they agree."""
    origin: Literal["text", "blank", "error", "stored", "parsed"] = "text"
    unit: str = ""
    """Of a number; or, of a cell that no convention reads, its `words_of`."""
    likely: int = 2
    """How many of the conventions are worth trying unasked."""
    decade: int = 0
    placeholder: bool = False
    """Whether it is a date that programs write for none, such as 9999-12-31."""
    is_range: bool = False
    """Whether it has two ends, such as 1133 - 1384, and is read as their middle."""
    # The rest is noted only of numbers with no unit.
    zero: bool = False
    binary: bool = False
    """Whether it is 0 or 1, or a word for no or yes."""
    fractions: tuple[bool, bool] = (False, False)
    width: int = 0
    padded: bool = False

    @classmethod
    def of(cls, text: str, values: list[float], unit: str = "", likely: int = 2) -> Pattern:
        readings = tuple(0 if value != value else values.index(value) + 1 for value in values)
        if any(readings):
            return cls(readings, "text", unit, likely)
        if is_blank(text):
            return cls(readings, "blank")
        origin: Literal["error", "text"] = "error" if is_spreadsheet_error(text) else "text"
        return cls(readings, origin, words_of(text), likely)

    def choose(self, expected: int | None) -> int:
        """The expected convention if it reads the cell, or else the only reading; -1 if none."""
        if expected is not None and (self.readings[expected] or self.binary):
            return expected
        others = set(self.readings[: self.likely]) - {0}
        return self.readings.index(others.pop()) if len(others) == 1 else -1


Patterns = frozenset[Pattern]


@dataclass(frozen=True)
class PatternCounts:
    """Of the cells that are not blank."""

    sizes: Counter[Pattern] = field(default_factory=Counter)
    first: dict[Pattern, list[Cell]] = field(default_factory=dict)
    """The first few cells of each pattern that differ."""
    varied: bool = False
    """Whether there are plainly too many different values for a category."""

    def __add__(self, later: PatternCounts) -> PatternCounts:
        first = {p: _distinct(self.first.get(p, []) + cells) for p, cells in later.first.items()}
        return PatternCounts(
            self.sizes + later.sizes, self.first | first, self.varied or later.varied
        )

    def read_by(self, convention: int, *, or_another: bool = False) -> Patterns:
        if or_another:
            return frozenset(p for p in self.sizes if any(p.readings) and p.choose(convention) >= 0)
        return frozenset(p for p in self.sizes if p.readings[convention])

    def count(self, patterns: Iterable[Pattern]) -> int:
        return sum(self.sizes[pattern] for pattern in patterns)

    def examples(self, patterns: Iterable[Pattern]) -> list[Cell]:
        found = [(p.origin, cell) for p in patterns for cell in self.first.get(p, ())]
        # Each chunk notes one stored number, and messages must not depend on the chunks.
        stored = sorted(cell for origin, cell in found if origin == "stored")[:1]
        return _distinct(sorted(stored + [cell for origin, cell in found if origin != "stored"]))

    def settle(self, conventions: Sequence[int], expected: int | None) -> Verdict:
        """Read the column by each convention, and see which fits."""
        read = {convention: self.read_by(convention) for convention in conventions}
        best, rival, *_ = sorted(read, key=lambda c: (-self.count(read[c]), c != expected))
        both = read[best] & read[rival]
        doubtful = frozenset(p for p in both if p.readings[best] != p.readings[rival])
        wins, losses, doubts = map(self.count, (read[best] - both, read[rival] - both, doubtful))
        if best == expected or not doubts:
            shown = wins > losses
        else:
            # A few stray cells must not overrule a convention that reads the others well.
            shown = wins > 10 * losses and (expected is None or 20 * wins >= doubts)
        if shown or not doubts:
            return Verdict(best, shown)
        return Verdict(best if expected is None else expected, False, doubtful, contested=wins > 0)


class Verdict(NamedTuple):
    convention: int
    shown: bool
    """Whether the column itself shows the convention."""
    doubtful: Patterns = frozenset()
    """The cells whose value depends on a convention that the column does not show."""
    contested: bool = False
    """Whether some cells speak against the convention."""


class Rule(NamedTuple):
    """What converting a chunk takes of a `Reading`."""

    convention: int
    rejected: Patterns = frozenset()
    missing: Mapping[Pattern, float] = {}


@dataclass(frozen=True)
class Reading:
    """A column read as numbers or dates, which may yet turn out to be text."""

    format: NumberFormat | DateFormat
    counts: PatternCounts
    convention: int
    accepted: Patterns
    convert: Callable[[Rule, Cells], Converted]
    problem: InvalidInputError | None = None
    notices: Sequence[Notice] = ()
    missing: Mapping[Pattern, float] = field(default_factory=dict)
    """Patterns that are neither read nor rejected, and the NaN that stands for each."""

    @property
    def rejected(self) -> Patterns:
        return frozenset(self.counts.sizes) - self.accepted - set(self.missing)

    @property
    def ranges(self) -> Patterns:
        return frozenset(pattern for pattern in self.accepted if pattern.is_range)


@dataclass(frozen=True)
class Parsed:
    """A chunk's cells of text, each read by every convention."""

    words: pl.Series
    rows: Positions
    """Where the words stand in the chunk."""
    readings: Sequence[Floats]
    """By convention; NaN where it cannot read a word."""
    patterns: list[Pattern]
    codes: NDArray[np.int16]
    """Each word's index into `patterns`."""

    def count(self, locate: Locate) -> PatternCounts:
        counts = PatternCounts()
        order = np.argsort(self.codes, kind="stable")
        ends = self.codes[order].searchsorted(np.arange(1, len(self.patterns), dtype=np.int16))
        for pattern, group in zip(self.patterns, np.split(order, ends), strict=False):
            if len(group) and pattern.origin != "blank":
                counts.sizes[pattern] = len(group)
                counts.first[pattern] = self._examples(group, locate)
        return counts

    def convert(self, rule: Rule) -> Converted:
        """The words' values, and the unreadable ones by their position in the chunk."""
        values, unread = self.readings[rule.convention], rule.rejected.union(rule.missing)
        choices = np.array(
            [-1 if p in unread else p.choose(rule.convention) for p in self.patterns]
        )
        filled = np.array([p.origin != "blank" for p in self.patterns], bool)
        if not (odd := filled & (choices != rule.convention)).any():
            return values, {}
        at = np.flatnonzero(odd[self.codes])
        codes, values = self.codes[at], values.copy()
        missing = np.array([rule.missing.get(p, np.nan) for p in self.patterns])[codes]
        values[at] = np.choose(choices[codes] + 1, [missing, *(each[at] for each in self.readings)])
        bad = at[np.array([p in rule.rejected for p in self.patterns])[codes]]
        texts = map(str.strip, self.words.gather(bad))
        return values, dict(zip(self.rows[bad].tolist(), texts, strict=True))

    def _examples(self, group: Positions, locate: Locate) -> list[Cell]:
        # The first few mostly differ, which spares a look at the rest.
        found = _distinct(
            locate(self.rows[at], self.words[at].strip()) for at in group[:20].tolist()
        )
        if len(found) == _EXAMPLES or len(group) <= 20:
            return found
        distinct = self.words.gather(group).str.strip_chars().arg_unique().head(20)
        return self._examples(group[distinct.to_numpy()], locate)


def _distinct(cells: Iterable[Cell]) -> list[Cell]:
    first: dict[str, Cell] = {}
    for cell in cells:
        first.setdefault(cell.text, cell)
        if len(first) == _EXAMPLES:
            break
    return list(first.values())
