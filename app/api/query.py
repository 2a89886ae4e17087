"""A prediction's query string: its options, and every other name as a feature."""

from functools import lru_cache
from urllib.parse import unquote_plus

from pydantic import ValidationError

from app.api.problems import invalid_request
from app.api.schemas import QueryOptions
from pricefit.errors import InvalidInputError

RESERVED = frozenset(QueryOptions.model_fields)
Pairs = list[tuple[str, str]]


def read_query(query: bytes, model_in_path: str | None) -> tuple[str | None, QueryOptions, Pairs]:
    """The model asked for, the options and the features."""
    features: Pairs = []
    reserved: Pairs = []
    # parse_qsl does the same, at several times the cost of the prediction itself.
    escaped = b"%" in query or b"+" in query
    for pair in query.decode(errors="replace").split("&"):
        name, _, value = pair.partition("=")
        if escaped and ("%" in pair or "+" in pair):
            name, value = unquote_plus(name), unquote_plus(value)
        if name in RESERVED:
            reserved.append((name, value))
        elif pair:
            features.append((name, value))
    options = _options(tuple(reserved))
    if model_in_path and options.model_id not in (None, model_in_path):
        raise InvalidInputError("invalid_request", "model_id names another model than the path.")
    return model_in_path or options.model_id, options, features


@lru_cache(maxsize=256)
def _options(pairs: tuple[tuple[str, str], ...]) -> QueryOptions:
    given = {pair for pair in pairs if pair[1]}
    if len(given) > len(dict(given)):
        raise InvalidInputError("invalid_request", "An option is given twice. Give it once.")
    try:
        return QueryOptions.model_validate(dict(given))
    except ValidationError as error:
        raise invalid_request(error.errors()) from None
