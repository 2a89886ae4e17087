"""Cells as a file holds them, before anything is decided about their type."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pricefit.errors import TooLargeError
from pricefit.options.reading import MAX_CELL_LENGTH

Mask = NDArray[np.bool_]
Positions = NDArray[np.int64]

# In characters. It is also the limit of Python's CSV parser.
SAMPLE_ROWS = 200
# Below this many cells a Python loop beats the fixed cost of a polars query.
FEW_CELLS = 2_000


@dataclass(frozen=True)
class Cells:
    """A column of a chunk. Each cell is in `numbers` (finite floats), in `words`, or in neither."""

    numbers: pl.Series | None
    words: pl.Series | None
    text: Callable[[], pl.Series]
    """Every cell as typed. A function, because a number column seldom needs it."""
    parsed: bool = False
    """Whether `numbers` were text in the file, so that 1.200 could mean something else."""
    results: dict[object, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.text() if self.numbers is None else self.numbers)

    def cached[Result](self, work: Callable[[Cells], Result]) -> Result:
        """Lets the conversion of a column reuse the parsing that inferred its type."""
        if work not in self.results:
            self.results[work] = work(self)
        return self.results[work]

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
            words = _coalesce(words, floats.set(~infinite, None).cast(pl.String))
            floats = floats.set(infinite, None)
        if floats.null_count() == len(floats):
            return cls.of_words(floats.cast(pl.String) if words is None else words)
        exact = numbers if numbers.dtype.is_integer() else floats
        text = cache(lambda: _coalesce(words, exact.cast(pl.String).str.strip_suffix(".0")))
        return cls(floats, _unless_null(words), text)

    def as_text(self) -> Cells:
        """As if the CSV parser had taken no cell for a number."""
        return self.cached(_only_text) if self.parsed else self

    def take(self, rows: Positions) -> Cells:
        return self.map(lambda series: series.gather(rows))

    def map(self, change: Callable[[pl.Series], pl.Series]) -> Cells:
        if self.numbers is None:
            return Cells.of_words(change(self.text()))
        words = None if self.words is None else _unless_null(change(self.words))
        return Cells(change(self.numbers), words, cache(lambda: change(self.text())), self.parsed)

    def empty(self) -> Mask:
        empty = np.ones(len(self), bool)
        if (words := self.words) is not None:
            empty = words.is_null().to_numpy(writable=True)
            # Comparing is far quicker than stripping, and finds all that may start with a space.
            if len(rows := ((words < "!") | (words > "~")).arg_true()):
                empty[rows.to_numpy()] = (words.gather(rows).str.strip_chars() == "").to_numpy()
        return empty if self.numbers is None else empty & self.numbers.is_null().to_numpy()

    def at(self, row: int) -> str:
        """One cell. A number may be spelled otherwise than in the file."""
        number = None if self.numbers is None else self.numbers[row]
        word = None if self.words is None else self.words[row]
        return (word or "").strip() if number is None else repr(number).removesuffix(".0")


class Cell(NamedTuple):
    """A cell for a message to quote. Chunks are read side by side, so each counts its own rows."""

    chunk: int
    row: int
    text: str = ""


Locate = Callable[[int, str], Cell]


@dataclass(frozen=True)
class RawChunk:
    """A run of the rows below the header."""

    columns: list[Cells]
    row_numbers: Positions
    """Counting from 1 in each chunk."""
    span: int
    """How many rows there were before any was left out."""
    ragged: dict[int, str]
    """By position, what is wrong with each row whose cells may be in the wrong columns."""
    repeated_headers: Sequence[int] = ()
    index: int = 0
    """Among the chunks of the table."""

    @classmethod
    def of(cls, columns: list[Cells], ragged: dict[int, str] | None = None) -> RawChunk:
        rows = len(columns[0])
        return cls(columns, np.arange(1, rows + 1), rows, ragged or {})

    def __len__(self) -> int:
        return len(self.row_numbers)

    def locate(self, position: int, text: str = "") -> Cell:
        return Cell(self.index, int(self.row_numbers[position]), text)

    def column(self, at: int) -> Cells:
        """A column's cells, empty in the ragged rows."""
        cells, rows = self.columns[at], list(self.ragged)
        return cells.map(lambda series: series.clone().scatter(rows, None)) if rows else cells

    def without(self, row_numbers: Positions | list[int]) -> RawChunk:
        if not len(row_numbers):
            return self
        keep = np.isin(self.row_numbers, row_numbers, invert=True)
        kept, mask = np.flatnonzero(keep), pl.Series(keep)
        return replace(
            self,
            columns=[cells.map(lambda series: series.filter(mask)) for cells in self.columns],
            row_numbers=self.row_numbers[kept],
            ragged={int(kept.searchsorted(at)): f for at, f in self.ragged.items() if keep[at]},
        )


@dataclass(frozen=True)
class LazyChunk:
    """A chunk in memory, or a recipe that can be pickled and followed any number of times."""

    source: RawChunk | Callable[[], RawChunk]
    steps: tuple[Callable[[RawChunk], RawChunk], ...] = ()

    def read(self) -> RawChunk:
        chunk = self.source if isinstance(self.source, RawChunk) else self.source()
        for step in self.steps:
            chunk = step(chunk)
        return chunk

    def then(self, step: Callable[[RawChunk], RawChunk]) -> LazyChunk:
        if isinstance(self.source, RawChunk):
            return LazyChunk(step(self.source))
        return LazyChunk(self.source, (*self.steps, step))


def cell_too_long(subject: str) -> TooLargeError:
    return TooLargeError(
        "cell_too_long", f"{subject} is longer than the limit of {MAX_CELL_LENGTH:,} characters."
    )


def factorize(words: pl.Series) -> tuple[list[str], NDArray[np.intp]]:
    """The distinct texts in the order of the file, and each row's index among them."""
    if len(words) < FEW_CELLS:
        seen: dict[str, int] = {}
        codes = [seen.setdefault(word or "", len(seen)) for word in words.to_list()]
        return list(seen), np.array(codes, dtype=np.intp)
    words = words.fill_null("") if words.has_nulls() else words
    # The first rows mostly hold every text, which spares a pass.
    texts = words.head(10 * FEW_CELLS).unique(maintain_order=True)
    coded = words.cast(pl.Enum(texts), strict=False)
    if coded.has_nulls():
        texts = pl.concat([texts, words.filter(coded.is_null()).unique(maintain_order=True)])
        coded = words.cast(pl.Enum(texts))
    return texts.to_list(), coded.to_physical().to_numpy().astype(np.intp)


def factorize_cells(cells: Cells) -> tuple[list[str], NDArray[np.intp]]:
    return factorize(cells.text())


def _only_text(cells: Cells) -> Cells:
    return Cells.of_words(cells.text())


def _coalesce(first: pl.Series | None, second: pl.Series) -> pl.Series:
    return second if first is None else first.zip_with(first.is_not_null(), second)


def _unless_null(words: pl.Series | None) -> pl.Series | None:
    return None if words is None or words.null_count() == len(words) else words
