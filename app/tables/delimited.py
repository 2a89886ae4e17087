"""Parsing the body of a delimited file, by the fastest way that reads it faithfully."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import polars as pl

from app.tables.cells import Body, Cells
from app.tables.content import Content
from app.tables.dialect import Dialect
from app.tables.guess import Guess
from app.tables.header import Header
from app.tables.repair import rewrite, unsplittable, wrong_width

# polars unpacks, without limit, whatever starts like gzip, zlib or zstd.
_SEEMS_PACKED = (b"\x1f\x8b", b"x\x01", b"x^", b"x\x9c", b"x\xda", b"(\xb5")


@dataclass(frozen=True)
class Plan:
    dialect: Dialect
    header: Header
    skip_lines: int
    guesses: list[Guess]
    irregular: bool
    """Whether the quoting is of a kind that polars would misread without complaint."""

    @property
    def needed(self) -> int:
        """A row may stop after the last column that has a title."""
        titles = self.header.titles
        return next((i for i in range(len(titles), 0, -1) if titles[i - 1]), len(titles))


def parse(content: Content, plan: Plan) -> Body:
    if not plan.irregular and content.data[:2] not in _SEEMS_PACKED:
        with suppress(pl.exceptions.PolarsError):
            frame = _read_typed(content, plan)
            ragged = _short_rows(content, plan, frame)
            if ragged is not None:
                return _body(content, plan, frame, ragged)
    data, ragged = rewrite(content, plan.dialect, plan.header, plan.needed)
    content, plan = Content(data), replace(plan, dialect=Dialect(","), skip_lines=1)
    try:
        return _body(content, plan, _read_typed(content, plan), ragged)
    except pl.exceptions.PolarsError:
        raise unsplittable("The file") from None


def _read_typed(content: Content, plan: Plan) -> pl.DataFrame:
    """Parse as numbers the columns that start with nothing else; if that fails, all is text."""
    types = [guess.dtype if guess.pure else pl.String for guess in plan.guesses]
    if any(kind != pl.String for kind in types):
        with suppress(pl.exceptions.ComputeError):
            return _read(content, plan, types)
    return _read(content, plan)


def _read(
    content: Content,
    plan: Plan,
    types: Sequence[type[pl.DataType]] | None = None,
    columns: list[int] | None = None,
) -> pl.DataFrame:
    return pl.read_csv(
        content.for_polars(),
        has_header=False,
        skip_lines=plan.skip_lines,
        separator=plan.dialect.delimiter,
        quote_char=plan.dialect.quote,
        schema={str(i): kind for i, kind in enumerate(types or [pl.String] * len(plan.guesses))},
        columns=columns,
    )


def _short_rows(content: Content, plan: Plan, frame: pl.DataFrame) -> dict[int, str] | None:
    """polars pads short rows in silence. None if lines and rows do not pair up to tell."""
    last = frame.to_series(plan.needed - 1)
    if not last.has_nulls():
        return {}
    filled = pl.any_horizontal(pl.all().is_not_null())
    suspects = last.is_null().arg_true()
    suspects = suspects.filter(frame[suspects].select(filled).to_series())
    if suspects.is_empty():
        return {}
    lines = pl.read_lines(content.for_polars()).to_series().slice(plan.skip_lines)
    if len(lines) != frame.height:
        return None
    quote = plan.dialect.quote
    unquoted = lines.gather(suspects).str.replace_all(f"{quote}[^{quote}]*{quote}", "")
    widths = unquoted.str.count_matches(plan.dialect.delimiter, literal=True) + 1
    short = widths < plan.needed
    return {
        plan.header.first_data_row + 1 + row: wrong_width(width, plan.needed)
        for row, width in zip(suspects.filter(short), widths.filter(short), strict=True)
    }


def _body(content: Content, plan: Plan, frame: pl.DataFrame, ragged: dict[int, str]) -> Body:
    frame = _join_numbers(frame)

    @cache
    def all_text() -> list[pl.Series]:
        return _read(content, plan).get_columns()

    columns = [
        _split(series, guess)
        if series.dtype == pl.String
        else Cells(series.cast(pl.Float64), None, partial(lambda i: all_text()[i], i), parsed=True)
        for i, (series, guess) in enumerate(zip(frame, plan.guesses, strict=True))
    ]
    lossy = [i for i, cells in enumerate(columns) if _hides_spelling(cells, plan.guesses[i])]
    if lossy:
        for i, series in zip(lossy, _read(content, plan, columns=lossy), strict=True):
            columns[i] = Cells.of_words(series)
    first = plan.header.first_data_row + 1
    return Body(columns, np.arange(first, first + frame.height), ragged)


def _join_numbers(frame: pl.DataFrame) -> pl.DataFrame:
    """Numbers become whole arrays, on all cores. Text stays in pieces, to be worked in parallel."""
    numbers = [name for name, kind in frame.schema.items() if kind != pl.String]
    if len(numbers) == frame.width:
        return frame.rechunk()
    return frame.with_columns(frame[numbers].rechunk().get_columns()) if numbers else frame


def _split(text: pl.Series, guess: Guess) -> Cells:
    """Take out the plain numbers, unless other cells have digits and so a say in reading them."""
    if guess.dtype == pl.String:
        return Cells.of_words(text)
    numbers = text.cast(guess.dtype, strict=False).cast(pl.Float64)
    if numbers.null_count() == text.null_count():
        return Cells(numbers, None, lambda: text, parsed=True)
    words = text.set(numbers.is_not_null(), None)
    if words.str.contains(r"\d").any():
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
