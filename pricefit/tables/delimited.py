"""Parsing the body of a delimited file, by the fastest way that reads it faithfully."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

import polars as pl

from pricefit.tables.cells import Body, Cells
from pricefit.tables.content import Content, Readable
from pricefit.tables.dialect import Dialect
from pricefit.tables.guess import Guess
from pricefit.tables.numbers import is_number
from pricefit.tables.refusals import check_size
from pricefit.tables.repair import rewrite, unsplittable, wrong_width

# polars unpacks, without limit, whatever starts like gzip, zlib or zstd. It also drops a
# byte-order mark, which here is part of a cell.
_MISLEADING = (b"\x1f\x8b", b"x\x01", b"x^", b"x\x9c", b"x\xda", b"(\xb5", b"\xef\xbb\xbf")

Text = Callable[[], Readable]
"""Cells seldom need their text again, so they hold the way to it and not the bytes."""


@dataclass(frozen=True)
class Plan:
    dialect: Dialect
    guesses: list[Guess]
    needed: int
    """A row may stop after the last column that has a title."""
    irregular: bool
    """Whether the quoting is of a kind that polars would misread without complaint."""
    max_bytes: int
    skip_lines: int = 0


def parse(content: Content, plan: Plan, start: int, end: int) -> Body:
    width = len(plan.guesses)
    if content.size * width > plan.max_bytes:  # otherwise there cannot be too many lines
        check_size(content.lines(start, end), width, plan.max_bytes, (end - start) / content.size)
    rows = partial(content.read, start, end)
    text: Text = rows
    first, skipped = start, 0
    if end == content.size and 0 < start < (end - start) // 100:
        # Nearly the whole file, which polars can read in place.
        text, first, skipped = content.for_polars, 0, content.lines(0, start)
    if (
        start < end
        and not plan.irregular
        and not content.read(first, first + 3).startswith(_MISLEADING)
    ):
        with suppress(pl.exceptions.PolarsError):
            direct = replace(plan, skip_lines=skipped)
            frame = _read_typed(text, direct)
            ragged = _short_rows(rows, plan, frame)
            if ragged is not None:
                return _body(text, direct, frame, ragged)
    lines_above = partial(content.lines, 0, start)
    regular, ragged = rewrite(rows(), plan.dialect, width, plan.needed, lines_above)
    plan = replace(plan, dialect=Dialect(","), skip_lines=1)
    try:
        return _body(lambda: regular, plan, _read_typed(lambda: regular, plan), ragged)
    except pl.exceptions.PolarsError:
        raise unsplittable("The file") from None


def _read_typed(data: Text, plan: Plan) -> pl.DataFrame:
    """Parse as numbers the columns that start with nothing else; if that fails, all is text."""
    types = [guess.dtype if guess.pure else pl.String for guess in plan.guesses]
    if any(kind != pl.String for kind in types):
        with suppress(pl.exceptions.ComputeError):
            return _read(data, plan, types)
    return _read(data, plan)


def _read(
    data: Text,
    plan: Plan,
    types: Sequence[type[pl.DataType]] | None = None,
    columns: list[int] | None = None,
) -> pl.DataFrame:
    return pl.read_csv(
        data(),
        glob=False,
        has_header=False,
        skip_lines=plan.skip_lines,
        separator=plan.dialect.delimiter,
        quote_char=plan.dialect.quote,
        schema={str(i): kind for i, kind in enumerate(types or [pl.String] * len(plan.guesses))},
        columns=columns,
    )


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
    lines = pl.read_lines(rows()).to_series()
    if len(lines) != frame.height:
        return None
    quote = plan.dialect.quote
    unquoted = lines.gather(suspects).str.replace_all(f"{quote}[^{quote}]*{quote}", "")
    widths = unquoted.str.count_matches(plan.dialect.delimiter, literal=True) + 1
    short = widths < plan.needed
    return {
        row + 1: wrong_width(width, len(plan.guesses))
        for row, width in zip(suspects.filter(short), widths.filter(short), strict=True)
    }


def _body(data: Text, plan: Plan, frame: pl.DataFrame, ragged: dict[int, str]) -> Body:
    frame = _join_numbers(frame)

    @cache
    def all_text() -> list[pl.Series]:
        return _read(data, plan).get_columns()

    columns = [
        _split(series, guess)
        if series.dtype == pl.String
        else Cells(series.cast(pl.Float64), None, partial(lambda i: all_text()[i], i), parsed=True)
        for i, (series, guess) in enumerate(zip(frame, plan.guesses, strict=True))
    ]
    lossy = [i for i, cells in enumerate(columns) if _hides_spelling(cells, plan.guesses[i])]
    if lossy:
        for i, series in zip(lossy, _read(data, plan, columns=lossy), strict=True):
            numbers = columns[i].numbers
            assert numbers is not None
            if not numbers.is_finite().all() or series.str.contains(r"^\s*0[0-9]").any():
                columns[i] = Cells.of_words(series)
    return Body.of(columns, frame.height, ragged)


def _join_numbers(frame: pl.DataFrame) -> pl.DataFrame:
    """Numbers become whole arrays, on all cores. Text stays in pieces, to be worked in parallel."""
    numbers = [name for name, kind in frame.schema.items() if kind != pl.String]
    if len(numbers) == frame.width:
        return frame.rechunk()
    return frame.with_columns(frame[numbers].rechunk().get_columns()) if numbers else frame


def _split(text: pl.Series, guess: Guess) -> Cells:
    """Take out the plain numbers, unless there are other numbers, with a say in reading them."""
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
