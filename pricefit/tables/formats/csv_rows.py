"""Parsing the rows of a delimited file, by the fastest way that reads it faithfully."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

import polars as pl

from pricefit.options.reading import DecimalMark
from pricefit.tables.cells import Cells, RawChunk
from pricefit.tables.formats.content import Content, Handle
from pricefit.tables.formats.csv_repair import rewrite, unsplittable, wrong_width
from pricefit.tables.formats.dialect import Dialect
from pricefit.tables.formats.source import check_size
from pricefit.tables.names import names_postcodes
from pricefit.tables.types.number import is_number

_WHOLE = re.compile(r"(?: *+-?(?:0|[1-9][0-9]{0,17})\n)++")
_PLAIN = re.compile(
    r"(?: *+-?(?:(?:0|[1-9][0-9]*+)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\n)++"
)
_NO_THOUSANDS = re.compile(r"\.(?![0-9]{3}\b)")
_DIGIT = re.compile(r"\d")
# polars unpacks, without limit, whatever starts like gzip, zlib or zstd. It also drops a
# byte-order mark, which here is part of a cell.
_MISLEADING = (b"\x1f\x8b", b"x\x01", b"x^", b"x\x9c", b"x\xda", b"(\xb5", b"\xef\xbb\xbf")


class Guess(NamedTuple):
    """How polars may parse a column. Other numbers make it text again, so no result changes."""

    dtype: type[pl.DataType] = pl.String
    pure: bool = False
    """Whether there are no words, such as NA, among the numbers."""
    digits: int = 0
    """The length of the numbers, if they are whole and all equally long."""


class Plan(NamedTuple):
    dialect: Dialect
    guesses: list[Guess]
    needed: int
    """A row may stop after the last column that has a title."""
    irregular: bool
    """Whether the quoting is of a kind that polars would misread without complaint."""
    max_bytes: int


def guess_column(title: str, column: Sequence[str], mark: DecimalMark | None) -> Guess:
    """From a column's first cells. `mark` is the decimal mark that is given or customary."""
    filled = list(filter(None, column))
    cells = list(filter(_DIGIT.search, filled))
    text, pure = "\n".join(cells) + "\n", len(cells) == len(filled)
    if _WHOLE.fullmatch(text):
        width, *others = set(map(len, map(str.strip, cells)))
        guess = Guess(pl.Float64 if mark == "." else pl.Int64, pure, 0 if others else width)
        return Guess() if names_postcodes(title) else guess
    if mark != "," and _PLAIN.fullmatch(text) and (mark or _NO_THOUSANDS.search(text)):
        return Guess(pl.Float64, pure)
    return Guess()


def parse(content: Content, plan: Plan, start: int, end: int) -> RawChunk:
    width = len(plan.guesses)
    if content.size * width > plan.max_bytes:  # otherwise there cannot be too many lines
        check_size(content.lines(start, end), width, plan.max_bytes, (end - start) / content.size)
    rows = partial(content.read, start, end)
    # Cells seldom need their text again, so they hold the way to read it and not the bytes.
    read, first = partial(_read, rows, 0, plan.dialect, width), start
    if end == content.size and 0 < start < (end - start) // 100:
        # Nearly the whole file, which polars can read in place.
        read = partial(_read, content.handle, content.lines(0, start), plan.dialect, width)
        first = 0
    misleading = any(content.read(at, at + 3).startswith(_MISLEADING) for at in {first, start})
    if start < end and not plan.irregular and not misleading:
        with suppress(pl.exceptions.PolarsError):
            frame = _read_typed(read, plan.guesses)
            if (ragged := _short_rows(rows, plan, frame)) is not None:
                return RawChunk.of(_cells(read, plan.guesses, frame), ragged)
    lines_above = partial(content.lines, 0, start)
    regular, ragged = rewrite(rows(), plan.dialect, width, plan.needed, lines_above)
    read = partial(_read, lambda: regular, 1, Dialect(","), width)
    try:
        return RawChunk.of(_cells(read, plan.guesses, _read_typed(read, plan.guesses)), ragged)
    except pl.exceptions.PolarsError:
        raise unsplittable("The file") from None


def _read(
    data: Callable[[], Handle | bytes],
    skip_lines: int,
    dialect: Dialect,
    width: int,
    types: Sequence[type[pl.DataType]] = (),
    columns: list[int] | None = None,
) -> pl.DataFrame:
    return pl.read_csv(
        data(),
        glob=False,
        has_header=False,
        skip_lines=skip_lines,
        separator=dialect.delimiter,
        quote_char=dialect.quote,
        schema={str(i): kind for i, kind in enumerate(types or [pl.String] * width)},
        columns=columns,
    )


def _read_typed(read: partial[pl.DataFrame], guesses: list[Guess]) -> pl.DataFrame:
    """Parse as numbers the columns that start with nothing else; if that fails, all is text."""
    types = [guess.dtype if guess.pure else pl.String for guess in guesses]
    if any(kind != pl.String for kind in types):
        with suppress(pl.exceptions.ComputeError):
            return read(types)
    return read()


def _short_rows(
    rows: Callable[[], bytes], plan: Plan, frame: pl.DataFrame
) -> dict[int, str] | None:
    """polars pads short rows in silence. None if lines and rows do not pair up to tell."""
    last = frame.to_series(plan.needed - 1)
    if not last.has_nulls():
        return {}
    filled = pl.any_horizontal(pl.all().is_not_null())
    suspects = last.is_null().arg_true()
    suspects = suspects.filter(frame[suspects].select(filled).to_series())
    if suspects.is_empty():
        return {}
    lines = pl.read_csv(
        rows(), has_header=False, separator="\n", quote_char=None, schema={"line": pl.String}
    ).to_series()
    if len(lines) != frame.height:
        return None
    quote = plan.dialect.quote
    unquoted = lines.gather(suspects).str.replace_all(f"{quote}[^{quote}]*{quote}", "")
    widths = unquoted.str.count_matches(plan.dialect.delimiter, literal=True) + 1
    short = widths < plan.needed
    return {
        row: wrong_width(width, len(plan.guesses))
        for row, width in zip(suspects.filter(short), widths.filter(short), strict=True)
    }


def _cells(read: partial[pl.DataFrame], guesses: list[Guess], frame: pl.DataFrame) -> list[Cells]:
    frame, all_text = _join_numbers(frame), cache(lambda: read().get_columns())
    columns = [
        _split(series, guess)
        if series.dtype == pl.String
        else Cells(series.cast(pl.Float64), None, partial(lambda i: all_text()[i], i), parsed=True)
        for i, (series, guess) in enumerate(zip(frame, guesses, strict=True))
    ]
    lossy = [i for i, cells in enumerate(columns) if _hides_spelling(cells, guesses[i])]
    if lossy:
        for i, series in zip(lossy, read(columns=lossy), strict=True):
            numbers = columns[i].numbers
            assert numbers is not None
            if not numbers.is_finite().all() or series.str.contains(r"^\s*0[0-9]").any():
                columns[i] = Cells.of_words(series)
    return columns


def _join_numbers(frame: pl.DataFrame) -> pl.DataFrame:
    """Numbers become whole arrays, on all cores. Text stays in pieces, to be worked in parallel."""
    numbers = [name for name, kind in frame.schema.items() if kind != pl.String]
    if len(numbers) == frame.width:
        return frame.rechunk()
    return frame.with_columns(frame[numbers].rechunk().get_columns()) if numbers else frame


def _split(text: pl.Series, guess: Guess) -> Cells:
    """Take out the plain numbers, unless others such as 1,5 may change what they mean."""
    if guess.dtype == pl.String:
        return Cells.of_words(text)
    numbers = text.cast(guess.dtype, strict=False).cast(pl.Float64)
    if numbers.null_count() == text.null_count():
        return Cells(numbers, None, lambda: text, parsed=True)
    words = text.set(numbers.is_not_null(), None)
    others = words.drop_nulls()
    if any(map(is_number, others.filter(others.str.contains(r"\d")).unique())):
        return Cells.of_words(text)
    return Cells(numbers, words, lambda: text, parsed=True)


def _hides_spelling(cells: Cells, guess: Guess) -> bool:
    """Whether parsing may have swallowed an 'inf', or the zero of a code such as 02134."""
    if cells.numbers is None:
        return False
    if not math.isfinite(cells.numbers.sum()):
        return True
    if not 1 < guess.digits < 20:
        return False
    values = cells.numbers.drop_nulls().to_numpy()
    limit = 10.0**guess.digits
    return bool(len(values) and 0 <= values.min() < limit / 10 and values.max() < limit)
