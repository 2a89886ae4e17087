"""Answer a query or a batch of records, as plain data ready to be sent as JSON."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any

from app.store.registry import Choice
from pricefit.errors import InvalidInputError, Notice
from pricefit.features.asking import Question, Value
from pricefit.features.kinds import iso_date
from pricefit.model.pricing import NOTHING_KNOWN, Prices

Answer = dict[str, Any]
Query = Iterable[tuple[str, str]]


def predict_one(choice: Choice, query: Query, level: float, explain: bool) -> Answer:
    (answer,) = predict_each(choice, [query], level, explain)
    if isinstance(answer, InvalidInputError):
        raise answer
    return answer


def predict_each(
    choice: Choice, queries: Sequence[Query], level: float, explain: bool, *, may_block: bool = True
) -> list[Answer | InvalidInputError]:
    """Separate questions, priced together."""
    model = choice.model
    question = model.parser.from_queries(queries)
    prices = model.predictor.price(question, level, explain=explain, may_block=may_block)
    about = {"model_id": model.summary.id, "target": model.summary.target}
    answers: list[Answer | InvalidInputError] = [
        about | each for each in _answers(choice, prices, level)
    ]
    for row in prices.refusals:
        answers[row] = _refusal(question, prices, row)
    return answers


def predict_many(
    choice: Choice, records: Sequence[Mapping[str, Value]], level: float, explain: bool
) -> Answer:
    model = choice.model
    question = model.parser.from_records(records)
    if question.unreadable:
        row, error = min(question.unreadable.items(), key=lambda item: item[0])
        raise InvalidInputError(error.code, f"In rows[{row}], {error.detail}")
    answers = []
    if records:
        prices = model.predictor.price(question, level, explain=explain)
        if sum(error.code == NOTHING_KNOWN for error in prices.refusals.values()) == len(records):
            raise _refusal(question, prices, 0)
        answers = _answers(choice, prices, level)
    return {"model_id": model.summary.id, "target": model.summary.target, "predictions": answers}


def _refusal(question: Question, prices: Prices, row: int) -> InvalidInputError:
    """With any level that was never seen, since that is often why nothing is known."""
    error, unseen = prices.refusals[row], question.notices.get(row, ())
    return InvalidInputError(error.code, " ".join([error.detail, *(x.message for x in unseen)]))


def _answers(choice: Choice, prices: Prices, level: float) -> list[Answer]:
    columns = prices.bounds.tolist()
    answers: list[Answer] = [
        {
            "prediction": estimate,
            "interval": {"lower": lower, "upper": upper, "level": level}
            if lower <= upper
            else None,
            "warnings": choice.notices + notices,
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
        names = [feature.name for feature in choice.model.line.design.features]
        explained = zip(answers, prices.parts.tolist(), prices.known.T.tolist(), strict=True)
        for answer, (*amounts, baseline), known in explained:
            contributions = dict(compress(zip(names, amounts, strict=True), known))
            answer["explanation"] = {"baseline": baseline, "contributions": contributions}
    for row, error in prices.refusals.items():
        reasons = (Notice(error.code, error.detail), *answers[row]["warnings"])
        answers[row] = {"prediction": None, "interval": None, "warnings": reasons}
    return answers
