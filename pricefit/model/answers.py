"""Quotes as plain data, ready to be sent as JSON, and the schema of that data."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from math import inf
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import BaseModel, Field

from pricefit.errors import InvalidInputError, Notice, TooLargeError, listing
from pricefit.features.columns import iso_date
from pricefit.features.inputs import Inputs, Value
from pricefit.model.predictor import NOTHING_KNOWN, Prices
from pricefit.options.pricing import QuoteOptions

if TYPE_CHECKING:
    from pricefit.model.model import Model

Answer = dict[str, Any]
Tally = Mapping[str, int]
"""The number of `quotes`, and of those with `no_price` or one of the `DRIFT_WARNINGS`."""
DRIFT_WARNINGS = frozenset({"unseen_level", "outside_range"})
BATCH_CELLS = 1 << 21
MOST_COMPARABLE_CELLS = 5_000_000


class Interval(BaseModel):
    lower: float
    upper: float
    level: float


class Explanation(BaseModel):
    """The baseline and the contributions add up to the prediction."""

    baseline: float = Field(
        description="The typical training sale: the mean of their estimates, which for a log "
        "model is the geometric mean."
    )
    contributions: dict[str, float]


class Comparable(BaseModel):
    row: int = Field(description="In the training file.")
    label: str | None
    price: float
    adjusted_price: float = Field(description="Moved by the model's estimate of the differences.")
    weight: float = Field(description="Its share in the comparables' view of the price.")
    features: dict[str, float | str | None]


class RowPrediction(BaseModel):
    prediction: float | None = Field(description="Null if refused; the first warning says why.")
    interval: Interval | None
    fsd: float | None = Field(
        None, description="Forecast standard deviation: half the 68% interval, over the price."
    )
    warnings: list[Notice]
    mean: float | None = Field(None, description="For log models, whose prediction is the median.")
    as_of: str | None = Field(None, description="For models with a date: the date priced.")
    explanation: Explanation | None = None
    comparables: list[Comparable] | None = Field(None, description="Nearest first.")


class Quote(RowPrediction):
    model_id: str
    target: str
    prediction: float


def quotes(
    model: Model,
    inputs: Inputs,
    options: QuoteOptions,
    notices: tuple[Notice, ...] = (),
    *,
    may_block: bool = True,
) -> list[Answer | InvalidInputError]:
    """Separate requests, priced together. `notices` are added to each one's warnings."""
    prices = model.predictor.price(inputs, options, may_block=may_block)
    about = {"model_id": model.summary.id, "target": model.summary.target}
    answers: list[Answer | InvalidInputError]
    answers = [about | each for each in _answers(model, prices, options.interval_level, notices)]
    for row in prices.refusals:
        answers[row] = _refusal(inputs, prices, row)
    return answers


def tally(notices: Collection[Iterable[Notice]], unpriced: int = 0) -> Tally:
    """From each quote's warnings."""
    counts = {"quotes": len(notices), "no_price": unpriced}
    for own in filter(None, notices):
        for code in DRIFT_WARNINGS.intersection([notice.code for notice in own]):
            counts[code] = counts.get(code, 0) + 1
    return counts


def only(answers: list[Answer | InvalidInputError]) -> Answer:
    (answer,) = answers
    if isinstance(answer, InvalidInputError):
        raise answer
    return answer


def batch(
    model: Model,
    records: Sequence[Mapping[str, Value]],
    options: QuoteOptions,
    notices: tuple[Notice, ...] = (),
) -> Answer:
    """A row that cannot be priced gets the reason, unless no row knows any feature."""
    if len(records) * options.comparables * len(model.line.features) > MOST_COMPARABLE_CELLS:
        detail = "The answer would be too large. Ask for fewer comparables, or send fewer rows."
        raise TooLargeError("too_large", detail)
    # In slices, since a row takes room for every feature, however few it gives.
    size = max(BATCH_CELLS // len(model.line.features), 1)
    answers: list[Answer] = []
    ignored: dict[str, None] = {}
    unknown, refusal = 0, None
    for start in range(0, len(records), size):
        inputs = model.parser.from_records(records[start : start + size])
        prices = model.predictor.price(inputs, options)
        unknown += sum(error.code == NOTHING_KNOWN for error in prices.refusals.values())
        if not start and 0 in prices.refusals:
            refusal = _refusal(inputs, prices, 0)
        answers += _answers(model, prices, options.interval_level, notices)
        ignored |= dict.fromkeys(inputs.ignored)
    if refusal and unknown == len(records):
        raise refusal
    message = f"Ignored, as no features of this model: {listing(list(ignored), 100)}."
    return {
        "model_id": model.summary.id,
        "target": model.summary.target,
        "predictions": answers,
        "warnings": [Notice("fields_ignored", message)] if ignored else [],
    }


def _refusal(inputs: Inputs, prices: Prices, row: int) -> InvalidInputError:
    """With any level that was never seen, since that is often why nothing is known."""
    error, unseen = prices.refusals[row], inputs.notices.get(row, ())
    return InvalidInputError(error.code, " ".join([error.detail, *(x.message for x in unseen)]))


def _answers(
    model: Model, prices: Prices, level: float, shared: tuple[Notice, ...]
) -> list[Answer]:
    columns = [*prices.bounds.tolist(), prices.fsd.tolist()]
    answers: list[Answer] = [
        {
            "prediction": estimate,
            "interval": {"lower": lower, "upper": upper, "level": level}
            if lower <= upper
            else None,
            "fsd": fsd if 0 <= fsd < inf else None,
            "warnings": shared + notices,
        }
        for estimate, lower, upper, fsd, notices in zip(*columns, prices.notices, strict=True)
    ]
    if prices.mean is not None:
        for answer, mean in zip(answers, prices.mean.tolist(), strict=True):
            answer["mean"] = mean
    if prices.days is not None:
        for answer, day in zip(answers, prices.days.tolist(), strict=True):
            answer["as_of"] = iso_date(day) if day == day else None
    if prices.parts is not None:
        names, baseline = model.predictor.explainer.names, model.predictor.explainer.baseline
        applies = ~np.isnan(prices.parts)
        which = map(names.__getitem__, applies.nonzero()[1].tolist())
        parts = zip(which, prices.parts[applies].tolist(), strict=True)
        for answer, count in zip(answers, applies.sum(axis=1).tolist(), strict=True):
            contributions = dict(islice(parts, count))
            answer["explanation"] = {"baseline": baseline, "contributions": contributions}
    if prices.comparables:
        described = model.predictor.comparables.describe(prices.comparables)
        for answer, sales in zip(answers, described, strict=True):
            answer["comparables"] = sales
    for row, error in prices.refusals.items():
        reasons = (Notice(error.code, error.detail), *answers[row]["warnings"])
        answers[row] = {"prediction": None, "interval": None, "fsd": None, "warnings": reasons}
    return answers
