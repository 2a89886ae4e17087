"""Prices from the model that a request chose, with what there is to say about that choice."""

from collections.abc import Collection, Mapping, Sequence

from app.store.registry import Choice
from pricefit.errors import InvalidInputError
from pricefit.features.inputs import Value
from pricefit.model import answers
from pricefit.model.answers import Answer, Tally
from pricefit.options.pricing import QuoteOptions

Query = Collection[tuple[str, str]]


def predict_one(choice: Choice, query: Query, options: QuoteOptions) -> Answer:
    return answers.only(predict_each(choice, [query], options))


def predict_each(
    choice: Choice, queries: Sequence[Query], options: QuoteOptions, *, may_block: bool = True
) -> list[Answer | InvalidInputError]:
    model, notices = choice
    inputs = model.parser.from_queries(queries)
    return answers.quotes(model, inputs, options, notices, may_block=may_block)


def predict_many(
    choice: Choice, records: Sequence[Mapping[str, Value]], options: QuoteOptions
) -> Answer:
    return answers.batch(choice.model, records, options, choice.notices)


def tally_of(quotes: Sequence[Answer | InvalidInputError]) -> Tally:
    """A refused request counts as a quote with no price."""
    notices = [each["warnings"] if isinstance(each, dict) else () for each in quotes]
    unpriced = sum(not isinstance(each, dict) or each["prediction"] is None for each in quotes)
    return answers.tally(notices, unpriced)
