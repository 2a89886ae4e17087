"""Price every row of a table, read as the training table was."""

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.errors import InvalidInputError, Notice, listing
from pricefit.features.columns import iso_date
from pricefit.model.predictor import NOTHING_KNOWN
from pricefit.options.pricing import QuoteOptions
from pricefit.progress import reach
from pricefit.tables import Added, Chunk, Format, RawTable, Table, read_table, write_chunks

if TYPE_CHECKING:
    from pricefit.model.model import Model


def read_for(
    model: Model, raw: RawTable, more: dict[str, Format] | None = None, others: Iterable[str] = ()
) -> Table:
    """The model's columns in the formats that it learned, any `more`, and `others` as they come.

    Totals are left out only where `more` names known prices: rows to be priced are all kept.
    """
    features = model.line.design.features
    learned = {name: features[at].format for name, at in model.parser.match(raw.names).items()}
    if not learned:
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
    model: Model, raw: RawTable, level: float, out: BinaryIO, notices: tuple[Notice, ...] = ()
) -> None:
    """Write the table as CSV with its prices. `notices` go into every row's note."""
    table = read_for(model, raw)
    write_chunks(raw, table, lambda chunk: price_chunk(model, table, chunk, level, notices), out)


def price_chunk(
    model: Model, table: Table, chunk: Chunk, level: float, notices: tuple[Notice, ...] = ()
) -> Added:
    reach("pricing", min(chunk.row_numbers[0] / table.rows, 1))
    inputs = model.parser.from_chunk(table, chunk)
    prices = model.predictor.price(inputs, QuoteOptions(interval_level=level))
    # A file has no `as_of`, so its note says which date stood in for one that is missing.
    for date, assumed in zip(model.line.design.dates, prices.assumed, strict=False):
        notice = Notice(
            "date_assumed", f"No {date.name}, so priced as of {iso_date(date.highest)}."
        )
        for row in np.flatnonzero(assumed).tolist():
            prices.notices[row] += (notice,)
    for row, error in prices.refusals.items():
        prices.bounds[:, row] = np.nan
        prices.notices[row] = (Notice(error.code, error.detail), *inputs.notices.get(row, ()))

    @cache
    def note(own: tuple[Notice, ...]) -> str | None:
        return " ".join(notice.message for notice in notices + own) or None

    estimate, lower, upper = prices.bounds
    notes = list(map(note, prices.notices))
    return {"prediction": estimate, "lower": lower, "upper": upper, "note": notes}


def estimates(model: Model, raw: RawTable) -> Floats:
    """The model's own estimate for every row, whether or not it would be served."""
    table = read_for(model, raw)
    rows = (model.parser.from_chunk(table, chunk) for chunk in table.chunks())
    return np.concatenate([model.predictor.price(each, QuoteOptions()).bounds[0] for each in rows])
