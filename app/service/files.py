"""Price a whole file, or score a model on one whose prices are known."""

from functools import cache, reduce
from operator import add
from typing import BinaryIO

import numpy as np
from pydantic import Field

from app.store.registry import Choice
from pricefit.core.scores import Scores
from pricefit.errors import InvalidInputError, Notice, listing
from pricefit.features.asking import Question
from pricefit.features.kinds import iso_date
from pricefit.model.model import Model
from pricefit.model.pricing import NOTHING_KNOWN, Prices
from pricefit.model.summary import Errors
from pricefit.tables import (
    Added,
    Chunk,
    Format,
    RawTable,
    Table,
    find_name,
    read_table,
    write_chunks,
)

# The median error needs its rows side by side, so past this many it is taken on a sample.
MEDIAN_ROWS = 2_000_000


class Evaluation(Errors):
    """A model's errors on a file. As in training they are the line's own, even below zero."""

    model_id: str
    rows: int
    rows_skipped: int = Field(description="Rows with no readable price or no known feature.")
    coverage: float | None = Field(description="The fraction of prices inside their interval.")
    warnings: list[Notice]


def price_file(choice: Choice, sheet: RawTable, level: float, out: BinaryIO) -> None:
    model = choice.model

    def note(notices: tuple[Notice, ...]) -> str | None:
        return " ".join(notice.message for notice in choice.notices + notices) or None

    table = _read_for(model, sheet, {})

    def price(chunk: Chunk) -> Added:
        question = model.parser.from_chunk(table, chunk)
        prices = model.predictor.price(question, level)
        _note_assumed_dates(model, prices)
        estimate, lower, upper = figures = np.array([prices.estimate, prices.lower, prices.upper])
        for row, error in prices.refusals.items():
            figures[:, row] = np.nan
            prices.notices[row] = (Notice(error.code, error.detail), *question.notices.get(row, ()))
        notes = list(map(cache(note), prices.notices))
        return {"prediction": estimate, "lower": lower, "upper": upper, "note": notes}

    write_chunks(sheet, table, price, out)


def evaluate(model: Model, sheet: RawTable, level: float) -> Evaluation:
    target = find_name(model.summary.target, sheet.names)
    if target is None:
        detail = f"The file needs the known prices, in a column '{model.summary.target}'."
        raise InvalidInputError("no_target", f"{detail} It has: {listing(sheet.names)}.")
    table = _read_for(model, sheet, {target: model.line.target_format})
    scores, covered = [], np.intp(0)
    random = np.random.default_rng(0)
    for chunk in table.chunks():
        question = model.parser.from_chunk(table, chunk)
        # As in training, a cell that cannot be read is a blank.
        prices = model.predictor.price(Question(question.rows), level)
        actual = chunk.values[target]
        usable = np.isfinite(actual) & np.isfinite(prices.estimate)
        usable[[row for row, why in prices.refusals.items() if why.code == NOTHING_KNOWN]] = False
        if usable.any():
            sampled = random.random(np.count_nonzero(usable)) < MEDIAN_ROWS / table.rows
            with np.errstate(over="ignore", invalid="ignore"):
                scores.append(Scores.of(actual[usable], prices.estimate[usable], sampled))
            covered += np.count_nonzero(
                usable & (prices.lower <= actual) & (actual <= prices.upper)
            )
    if not scores:
        raise InvalidInputError("no_rows", f"No row has both a '{target}' and a known feature.")
    with np.errstate(over="ignore", invalid="ignore"):
        total = reduce(add, scores)
        errors = Errors.of(total.figures(centred=model.line.fit_intercept))
    rows = int(total.prices.count)
    return Evaluation(
        **dict(errors),
        model_id=model.summary.id,
        rows=rows,
        rows_skipped=table.rows - rows,
        coverage=covered / rows if np.isfinite(prices.upper).any() else None,
        warnings=_reading_notices(model, table),
    )


def _note_assumed_dates(model: Model, prices: Prices) -> None:
    """A file has no `as_of`, so its note says which date stood in for one that is missing."""
    for date, assumed in zip(model.line.design.dates, prices.assumed, strict=False):
        message = f"No {date.name}, so priced as of {iso_date(date.highest)}."
        notice = Notice("date_assumed", message)
        for row in np.flatnonzero(assumed).tolist():
            prices.notices[row] += (notice,)


def _read_for(model: Model, sheet: RawTable, more: dict[str, Format]) -> Table:
    """The model's columns, read by the conventions it learned."""
    features = model.line.design.features
    learned = {name: features[at].format for name, at in model.parser.match(sheet.names).items()}
    if not learned:
        raise InvalidInputError(
            NOTHING_KNOWN,
            f"No column is a feature of this model. It uses {listing([f.name for f in features])}, "
            f"and the file has {listing(sheet.names)}.",
        )
    table = read_table(sheet, names=[*learned, *more], learned=learned | more)
    for column in table.columns.values():
        if column.problem:
            raise column.problem
    return table


def _reading_notices(model: Model, table: Table) -> list[Notice]:
    notices = table.notices + [each for column in table.columns.values() for each in column.notices]
    present, needed = set(model.parser.match(table.columns).values()), model.line.needed
    features = enumerate(model.line.design.features)
    if absent := [each.name for at, each in features if needed[at] and at not in present]:
        notices.append(Notice("features_left_out", f"The file has no column {listing(absent)}."))
    return notices
