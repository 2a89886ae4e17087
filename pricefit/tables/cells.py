"""A column's cells as the file holds them, before anything is decided about their type."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from operator import methodcaller
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Positions = NDArray[np.int64]

SAMPLE_ROWS = 200
# Below this many cells a Python loop beats the fixed cost of a polars query.
FEW_CELLS = 2_000
_SAMPLED = np.sort(np.random.default_rng(0).random(SAMPLE_ROWS))


@dataclass(frozen=True)
class Cells:
    """Each cell is in `numbers` (finite floats) or in `words`, or is null in both."""

    numbers: pl.Series | None
    words: pl.Series | None
    text: Callable[[], pl.Series]
    """Every cell as typed. A function, because a number column seldom needs it."""
    parsed: bool = False
    """Whether `numbers` were text in the file, so that 1.200 could mean something else."""
    _results: dict[object, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.text() if self.numbers is None else self.numbers)

    def once[Result](self, work: Callable[[Cells], Result]) -> Result:
        """What was worked out to settle a column's type also gives its values."""
        if work not in self._results:
            self._results[work] = work(self)
        return self._results[work]

    def known[Result](self, work: Callable[[Cells], Result]) -> Result | None:
        return self._results.get(work)

    @classmethod
    def of_words(cls, words: pl.Series) -> Cells:
        return cls(None, words, lambda: words)

    @classmethod
    def of_stored(cls, numbers: pl.Series, words: pl.Series | None = None) -> Cells:
        """Cells of a format that tells numbers from text."""
        floats = numbers.cast(pl.Float64)
        if not math.isfinite(floats.sum()):
            floats = floats.fill_nan(None)
            infinite = floats.is_infinite().fill_null(False)
            words = _first_of(words, floats.set(~infinite, None).cast(pl.String))
            floats = floats.set(infinite, None)
        if floats.null_count() == len(floats):
            return cls.of_words(floats.cast(pl.String) if words is None else words)
        if words is not None and words.null_count() == len(words):
            words = None

        @cache
        def text() -> pl.Series:
            exact = numbers if numbers.dtype.is_integer() else floats
            return _first_of(words, exact.cast(pl.String).str.strip_suffix(".0"))

        return cls(floats, words, text)

    def take(self, rows: Positions) -> Cells:
        """`rows` ascend."""
        if len(rows) and rows[-1] - rows[0] == len(rows) - 1:
            return self._map(methodcaller("slice", int(rows[0]), len(rows)))
        return self.gather(rows)

    def gather(self, rows: Positions) -> Cells:
        return self._map(lambda series: series.gather(rows))

    def blanked(self, rows: list[int]) -> Cells:
        return self._map(lambda series: series.clone().scatter(rows, None)) if rows else self

    def _map(self, change: Callable[[pl.Series], pl.Series]) -> Cells:
        if self.numbers is None:
            return Cells.of_words(change(self.text()))
        words = None if self.words is None else change(self.words)
        if words is not None and words.null_count() == len(words):
            words = None
        return Cells(change(self.numbers), words, cache(lambda: change(self.text())), self.parsed)

    def as_words(self) -> Cells:
        return Cells.of_words(self.text())

    def blank(self) -> Mask:
        words = self.words
        if words is None:
            assert self.numbers is not None
            return self.numbers.is_null().to_numpy()
        blank = words.is_null().to_numpy(writable=True)
        # Comparing is far quicker than stripping, and finds all that may start with a space.
        rows = ((words < "!") | (words > "~")).arg_true()
        if len(rows):
            blank[rows.to_numpy()] = (words.gather(rows).str.strip_chars() == "").to_numpy()
        return blank if self.numbers is None else blank & self.numbers.is_null().to_numpy()

    def at(self, row: int) -> str:
        """One cell, with a number in any spelling of its value."""
        number = None if self.numbers is None else self.numbers[row]
        word = None if self.words is None else self.words[row]
        return (word or "").strip() if number is None else repr(number).removesuffix(".0")


@dataclass(frozen=True)
class Body:
    """Some of the rows below the header, numbered from 1."""

    columns: list[Cells]
    row_numbers: Positions
    span: int
    """How many rows there were before any was left out."""
    ragged: dict[int, str]
    """By row number, what is wrong with each row whose cells may be in the wrong columns."""
    repeated_headers: list[int] = field(default_factory=list)

    @classmethod
    def of(cls, columns: list[Cells], rows: int, ragged: dict[int, str] | None = None) -> Body:
        return cls(columns, np.arange(1, rows + 1), rows, ragged or {})

    def without(self, rows: Positions) -> Body:
        if not len(rows):
            return self
        kept = np.delete(np.arange(len(self.row_numbers)), rows)
        gone = set(self.row_numbers[rows].tolist()) if self.ragged else set()
        return replace(
            self,
            columns=[cells.take(kept) for cells in self.columns],
            row_numbers=self.row_numbers[kept],
            ragged={number: fault for number, fault in self.ragged.items() if number not in gone},
        )


@dataclass(frozen=True)
class Tally:
    """The distinct texts of a column, so that a rule runs once for each."""

    texts: list[str]
    """In the order in which they first appear."""
    codes: NDArray[np.intp]
    """Each row's index into `texts`."""

    @classmethod
    def of(cls, words: pl.Series) -> Tally:
        if len(words) < FEW_CELLS:
            seen: dict[str, int] = {}
            picks = [seen.setdefault(word or "", len(seen)) for word in words.to_list()]
            return cls(list(seen), np.array(picks, dtype=np.intp))
        words = words.fill_null("") if words.has_nulls() else words
        # The first rows mostly hold every text, which spares a pass.
        texts = words.head(10 * FEW_CELLS).unique(maintain_order=True)
        coded = words.cast(pl.Enum(texts), strict=False).to_physical()
        if not coded.has_nulls():
            return cls(texts.to_list(), coded.to_numpy().astype(np.intp))
        codes = coded.fill_null(0).to_numpy().astype(np.intp)
        rows = coded.is_null().arg_true()
        rest = words.gather(rows)
        more = rest.unique(maintain_order=True)
        later = rest.cast(pl.Enum(more)).to_physical().to_numpy().astype(np.intp)
        codes[rows.to_numpy()] = len(texts) + later
        return cls(texts.to_list() + more.to_list(), codes)

    @staticmethod
    def of_cells(cells: Cells) -> Tally:
        return Tally.of(cells.text())

    def counts(self) -> list[int]:
        return np.bincount(self.codes, minlength=len(self.texts)).tolist()


def sample(words: pl.Series) -> list[str]:
    """Cells from all over the column, the same ones each time."""
    if len(words) > SAMPLE_ROWS:
        words = words.gather((_SAMPLED * len(words)).astype(np.uint32))
    return [word or "" for word in words.to_list()]


def _first_of(first: pl.Series | None, second: pl.Series) -> pl.Series:
    return second if first is None else first.zip_with(first.is_not_null(), second)
