"""Price every row of a table, read as the training table was."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np
import polars as pl

from pricefit.core.arrays import Floats, Mask
from pricefit.errors import InvalidInputError, Notice, listing
from pricefit.features.columns import iso_date
from pricefit.features.inputs import Inputs
from pricefit.model.answers import Tally, tally
from pricefit.model.predictor import NOTHING_KNOWN, Prices
from pricefit.options.pricing import QuoteOptions, TablePricingOptions
from pricefit.progress import reach
from pricefit.tables import (
    EPOCH,
    Chunk,
    Format,
    RawTable,
    Table,
    read_table,
    word_codes,
    write_chunks,
)

if TYPE_CHECKING:
    from pricefit.model.model import Model

SLICE_CELLS = 1 << 19
MOST_UNPRICED = 5
EMPTY_ROW = InvalidInputError(NOTHING_KNOWN, "No feature has a value in this row.")


class Priced(NamedTuple):
    """What became of a file. `unpriced` has the first rows with no price, each with the reason."""

    tally: Tally
    unpriced: dict[int, str]
    ignored: list[str]
    missing: list[str]


def read_for(
    model: Model,
    raw: RawTable,
    more: dict[str, Format] | None = None,
    others: Iterable[str] = (),
    *,
    without: int | None = None,
) -> Table:
    """The model's columns in the formats that it learned, any `more`, and `others` as they come.

    Totals are left out only where `more` names known prices: rows to be priced are all kept.
    The feature at position `without` is not read.
    """
    features = model.line.design.features
    matched = model.parser.match(raw.names)
    learned = {name: features[at].format for name, at in matched.items() if at != without}
    if not matched:
        raise InvalidInputError(
            NOTHING_KNOWN,
            f"No column is a feature of this model. It uses {listing([f.name for f in features])}, "
            f"and the file has {listing(raw.names)}.",
        )
    learned |= more or {}
    table = read_table(raw, names={*learned, *others}, learned=learned, every_row=not more)
    for column in table.columns.values():
        if column.problem:
            raise column.problem
    return table


def price_file(
    model: Model,
    raw: RawTable,
    options: TablePricingOptions,
    out: BinaryIO,
    notices: tuple[Notice, ...] = (),
) -> Priced:
    """Write the table as CSV with its prices. `notices` go into every row's note."""
    pricer = TablePricer(model, raw, options, notices)
    write_chunks(raw, pricer.table, pricer.price, out)
    matched = model.parser.match(raw.names)
    found = {model.line.design.features[at].name for at in matched.values()}
    ignored = [name for name in raw.names if name not in matched]
    missing = [each.name for each in model.line.needed_features if each.name not in found]
    return Priced(pricer.tally, pricer.unpriced, ignored, missing)


class TablePricer:
    """Gives the columns to add to each chunk of `table`, and keeps a `tally` of its quotes."""

    def __init__(
        self,
        model: Model,
        raw: RawTable,
        options: TablePricingOptions,
        notices: tuple[Notice, ...] = (),
    ) -> None:
        self._model, self._options, self._notices = model, options, notices
        self._date = model.sale_date if options.as_of else None
        if options.as_of and self._date is None:
            detail = "as_of needs a model with the date of sale as a feature, and this has no date."
            raise InvalidInputError("no_date", detail)
        self.table, self.tally = read_for(model, raw, without=self._date), Counter[str]()
        self.unpriced: dict[int, str] = {}

    def frame(self) -> pl.DataFrame:
        return pl.concat(map(self.price, self.table.chunks()))

    def price(self, chunk: Chunk) -> pl.DataFrame:
        model, options = self._model, self._options
        inputs = model.parser.from_chunk(self.table, chunk)
        # Blank levels alone would give a row that says nothing the price of some unusual sales.
        for row in np.flatnonzero(self._is_empty(chunk)).tolist():
            inputs.unreadable.setdefault(row, EMPTY_ROW)
            inputs.notices[row] = list(chunk.notices) * (row == 0)
        if options.as_of:
            inputs.rows.numeric[self._date] = (options.as_of - EPOCH).days
        # Explanations and comparables take many times the room of a price.
        cells = len(model.line.features) * (options.explain + options.comparables)
        size = max(SLICE_CELLS // cells, 1) if cells else len(inputs.rows)
        frames = []
        for start in range(0, len(inputs.rows), size):
            reach("pricing", min(chunk.row_numbers[start] / self.table.rows, 1))
            frames.append(self._columns(inputs.slice(start, start + size)))
        frame = pl.concat(frames)
        for at in frame["prediction"].is_null().arg_true()[: MOST_UNPRICED - len(self.unpriced)]:
            self.unpriced[int(chunk.row_numbers[at])] = frame["note"][at]
        return frame

    def _is_empty(self, chunk: Chunk) -> Mask:
        """Never for a model of one feature, whose blank level is a whole description."""
        empty = np.full(len(chunk.row_numbers), len(self._model.line.features) > 1)
        for name, values in chunk.values.items():
            empty &= (
                values < 0
                if values.dtype.kind == "i"
                else np.isnan(values) & (word_codes(values) == 0)
            )
            empty[list(chunk.unreadable.get(name, ()))] = False
        return empty & bool(chunk.values)

    def _columns(self, inputs: Inputs) -> pl.DataFrame:
        prices = self._model.predictor.price(inputs, self._options)
        estimate, lower, upper = prices.bounds
        notes = pl.Series(self._notes(inputs, prices), dtype=pl.String)
        columns: dict[str, Any] = {
            "prediction": estimate,
            "lower": lower,
            "upper": upper,
            "note": notes,
        }
        if prices.parts is not None:
            explainer = self._model.predictor.explainer
            columns["baseline"] = np.full(len(estimate), explainer.baseline)
            parts = zip(explainer.names, prices.parts.T, strict=True)
            columns |= {f"contribution_{name}": amounts for name, amounts in parts}
        if nearest := prices.comparables:
            told = self._model.predictor.comparables.columns(nearest)
            sales = pl.DataFrame(told, schema_overrides={"label": pl.String})
            sales = sales.with_columns(pl.col("label").replace("", None))
            for rank in range(nearest.per_row):
                for column in sales.gather_every(nearest.per_row, rank):
                    columns[f"comparable_{rank + 1}_{column.name}"] = column
        frame = pl.DataFrame(columns, nan_to_null=True)
        if not prices.refusals:
            return frame
        is_priced = ~pl.int_range(pl.len()).is_in(list(prices.refusals))
        return frame.with_columns(pl.when(is_priced).then(pl.exclude("note")))

    def _notes(self, inputs: Inputs, prices: Prices) -> list[str | None]:
        notices = prices.notices
        # Unlike a quote, a row has no `as_of`, so its note says which date stood in for its own.
        for date, assumed in zip(self._model.line.design.dates, prices.assumed, strict=False):
            message = f"No {date.name}, so priced as of {iso_date(date.highest)}."
            notice = Notice("date_assumed", message)
            for row in np.flatnonzero(assumed).tolist():
                notices[row] += (notice,)
        for row, error in prices.refusals.items():
            notices[row] = (Notice(error.code, error.detail), *inputs.notices.get(row, ()))
        self.tally.update(tally(notices, unpriced=len(prices.refusals)))

        @cache
        def note(own: tuple[Notice, ...]) -> str | None:
            return " ".join(notice.message for notice in self._notices + own) or None

        return list(map(note, notices))


def estimates(model: Model, raw: RawTable) -> Floats:
    """The model's own estimate for every row, whether or not it would be served."""
    table = read_for(model, raw)
    rows = (model.parser.from_chunk(table, chunk) for chunk in table.chunks())
    return np.concatenate([model.predictor.price(each, QuoteOptions()).bounds[0] for each in rows])
