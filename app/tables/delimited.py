"""Parsing the body of a delimited file, by the fastest way that reads it faithfully."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import polars as pl

from app.tables.cells import Body, Cells
from app.tables.content import Content
from app.tables.dialect import Dialect
from app.tables.header import Header, Row
from app.tables.repair import rewrite, unsplittable, wrong_width

# polars unpacks, without limit, whatever starts like gzip, zlib or zstd.
_SEEMS_PACKED = (b"\x1f\x8b", b"x\x01", b"x^", b"x\x9c", b"x\xda", b"(\xb5")


@dataclass(frozen=True)
class Plan:
    dialect: Dialect
    header: Header
    skip_lines: int
    types: list[type[pl.DataType]]
    head: Sequence[Row]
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
    if any(kind != pl.String for kind in plan.types):
        with suppress(pl.exceptions.ComputeError):
            return _read(content, plan, plan.types)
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
        schema={str(i): kind for i, kind in enumerate(types or [pl.String] * len(plan.types))},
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
    @cache
    def all_text() -> list[pl.Series]:
        return _read(content, plan).get_columns()

    def text(i: int) -> pl.Series:
        return all_text()[i]

    columns = frame.get_columns()
    if lossy := [i for i, series in enumerate(columns) if _hides_spelling(series, plan.head, i)]:
        for i, series in zip(lossy, _read(content, plan, columns=lossy), strict=True):
            columns[i] = series
    first = plan.header.first_data_row + 1
    return Body(
        [_cells(series, partial(text, i)) for i, series in enumerate(columns)],
        np.arange(first, first + frame.height),
        ragged,
    )


def _cells(series: pl.Series, text: Callable[[], pl.Series]) -> Cells:
    if series.dtype == pl.String:
        return Cells.of_words(series)
    numbers = series if series.dtype == pl.Float64 else series.cast(pl.Float64)
    return Cells(numbers, None, text, parsed=True)


def _hides_spelling(series: pl.Series, head: Sequence[Row], column: int) -> bool:
    """Whether parsing may have swallowed an 'inf', or the zero of a code such as 02134."""
    if series.dtype == pl.String:
        return False
    if not math.isfinite(series.sum()):
        return True
    width = 0
    for row in head:
        if cell := row[column].strip() if column < len(row) else "":
            if not cell.isdigit() or width not in (0, len(cell)):
                return False
            width = len(cell)
    if not 1 < width < 20:
        return False
    values = series.drop_nulls().to_numpy()
    return bool(len(values) and 0 <= values.min() < 10 ** (width - 1) and values.max() < 10**width)
