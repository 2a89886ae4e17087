"""Quotes as plain data, ready to be sent as JSON, and the schema of that data."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field

from pricefit.errors import InvalidInputError, Notice
from pricefit.features.columns import iso_date
from pricefit.features.inputs import Inputs, Value
from pricefit.model.predictor import NOTHING_KNOWN, Prices

if TYPE_CHECKING:
    from pricefit.model.model import Model

Answer = dict[str, Any]
BATCH_CELLS = 1 << 21


class Interval(BaseModel):
    lower: float
    upper: float
    level: float


class Explanation(BaseModel):
    """The baseline and the contributions add up to the prediction."""

    baseline: float = Field(description="The price of the average training row.")
    contributions: dict[str, float]


class RowPrediction(BaseModel):
    prediction: float | None = Field(description="Null if refused; the first warning says why.")
    interval: Interval | None
    warnings: list[Notice]
    mean: float | None = Field(None, description="For log models, whose prediction is the median.")
    as_of: str | None = Field(None, description="For models with a date: the date priced.")
    explanation: Explanation | None = None


class Quote(RowPrediction):
    model_id: str
    target: str
    prediction: float


def quotes(
    model: Model,
    inputs: Inputs,
    level: float,
    explain: bool,
    notices: tuple[Notice, ...] = (),
    *,
    may_block: bool = True,
) -> list[Answer | InvalidInputError]:
    """Separate requests, priced together. `notices` are added to each one's warnings."""
    prices = model.predictor.price(inputs, level, explain=explain, may_block=may_block)
    about = {"model_id": model.summary.id, "target": model.summary.target}
    answers: list[Answer | InvalidInputError]
    answers = [about | each for each in _answers(model, prices, level, notices)]
    for row in prices.refusals:
        answers[row] = _refusal(inputs, prices, row)
    return answers


def only(answers: list[Answer | InvalidInputError]) -> Answer:
    (answer,) = answers
    if isinstance(answer, InvalidInputError):
        raise answer
    return answer


def batch(
    model: Model,
    records: Sequence[Mapping[str, Value]],
    level: float,
    explain: bool,
    notices: tuple[Notice, ...] = (),
) -> Answer:
    """Priced in slices, since a row takes room for every feature, however few it gives."""
    size = max(BATCH_CELLS // len(model.line.features), 1)
    answers: list[Answer] = []
    unknown, refusal = 0, None
    for start in range(0, len(records), size):
        inputs = model.parser.from_records(records[start : start + size])
        if inputs.unreadable:
            row, error = min(inputs.unreadable.items(), key=lambda item: item[0])
            raise InvalidInputError(error.code, f"In rows[{start + row}], {error.detail}")
        prices = model.predictor.price(inputs, level, explain=explain)
        unknown += sum(error.code == NOTHING_KNOWN for error in prices.refusals.values())
        if not start and 0 in prices.refusals:
            refusal = _refusal(inputs, prices, 0)
        answers += _answers(model, prices, level, notices)
    if refusal and unknown == len(records):
        raise refusal
    return {"model_id": model.summary.id, "target": model.summary.target, "predictions": answers}


def _refusal(inputs: Inputs, prices: Prices, row: int) -> InvalidInputError:
    """With any level that was never seen, since that is often why nothing is known."""
    error, unseen = prices.refusals[row], inputs.notices.get(row, ())
    return InvalidInputError(error.code, " ".join([error.detail, *(x.message for x in unseen)]))


def _answers(
    model: Model, prices: Prices, level: float, shared: tuple[Notice, ...]
) -> list[Answer]:
    columns = prices.bounds.tolist()
    answers: list[Answer] = [
        {
            "prediction": estimate,
            "interval": {"lower": lower, "upper": upper, "level": level}
            if lower <= upper
            else None,
            "warnings": shared + notices,
        }
        for estimate, lower, upper, notices in zip(*columns, prices.notices, strict=True)
    ]
    if prices.mean is not None:
        for answer, mean in zip(answers, prices.mean.tolist(), strict=True):
            answer["mean"] = mean
    if prices.days is not None:
        for answer, day in zip(answers, prices.days.tolist(), strict=True):
            answer["as_of"] = iso_date(day) if day == day else None
    if prices.parts is not None:
        names = [feature.name for feature in model.line.design.features]
        rows, features = prices.known.T.nonzero()
        amounts = prices.parts[rows, features].tolist()
        parts = zip(map(names.__getitem__, features.tolist()), amounts, strict=True)
        counts, baselines = prices.known.sum(axis=0).tolist(), prices.parts[:, -1].tolist()
        for answer, count, baseline in zip(answers, counts, baselines, strict=True):
            contributions = dict(islice(parts, count))
            answer["explanation"] = {"baseline": baseline, "contributions": contributions}
    for row, error in prices.refusals.items():
        reasons = (Notice(error.code, error.detail), *answers[row]["warnings"])
        answers[row] = {"prediction": None, "interval": None, "warnings": reasons}
    return answers
