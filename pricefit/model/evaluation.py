"""Score a model on a table whose prices are known."""

from functools import reduce
from operator import add
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from pricefit.core.scores import Scores
from pricefit.errors import InvalidInputError, Notice, listing
from pricefit.features.inputs import Inputs
from pricefit.model.files import read_for
from pricefit.model.predictor import NOTHING_KNOWN
from pricefit.model.summary import Errors
from pricefit.tables import RawTable, Table, find_name

if TYPE_CHECKING:
    from pricefit.model.model import Model

# A median needs all its rows in memory, so past this many it is taken on a sample.
MEDIAN_ROWS = 2_000_000


class Evaluation(Errors):
    """A model's errors on a file. As in training they are the line's own, even below zero."""

    model_id: str
    rows: int
    rows_skipped: int = Field(description="Rows with no readable price or no known feature.")
    coverage: float | None = Field(description="The fraction of prices inside their interval.")
    warnings: list[Notice]


@np.errstate(over="ignore", invalid="ignore")
def evaluate(model: Model, raw: RawTable, level: float) -> Evaluation:
    target = find_name(model.summary.target, raw.names)
    if target is None:
        detail = f"The file needs the known prices, in a column '{model.summary.target}'."
        raise InvalidInputError("no_target", f"{detail} It has: {listing(raw.names)}.")
    table = read_for(model, raw, {target: model.line.target_format})
    scores, covered = [], np.intp(0)
    random = np.random.default_rng(0)
    for chunk in table.chunks():
        # As in training, a cell that cannot be read is a blank.
        prices = model.predictor.price(Inputs(model.parser.from_chunk(table, chunk).rows), level)
        actual, (estimate, lower, upper) = chunk.values[target], prices.bounds
        usable = np.isfinite(actual) & np.isfinite(estimate)
        usable[[row for row, why in prices.refusals.items() if why.code == NOTHING_KNOWN]] = False
        if usable.any():
            sampled = random.random(np.count_nonzero(usable)) < MEDIAN_ROWS / table.rows
            scores.append(Scores.of(actual[usable], estimate[usable], sampled))
            covered += np.count_nonzero(usable & (lower <= actual) & (actual <= upper))
    if not scores:
        raise InvalidInputError("no_rows", f"No row has both a '{target}' and a known feature.")
    total = reduce(add, scores)
    rows = total.prices.rows
    return Evaluation(
        **dict(Errors.of(total.figures(centred=model.line.fit_intercept))),
        model_id=model.summary.id,
        rows=rows,
        rows_skipped=table.rows - rows,
        coverage=covered / rows if np.isfinite(upper).any() else None,
        warnings=_reading_notices(model, table),
    )


def _reading_notices(model: Model, table: Table) -> list[Notice]:
    notices = table.notices + [each for column in table.columns.values() for each in column.notices]
    present, needed = set(model.parser.match(table.columns).values()), model.line.needed
    features = enumerate(model.line.design.features)
    if absent := [each.name for at, each in features if needed[at] and at not in present]:
        notices.append(Notice("features_left_out", f"The file has no column {listing(absent)}."))
    return notices
