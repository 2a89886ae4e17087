"""Query strings. In a prediction's, every name that is not an option is a feature."""

import re
from functools import lru_cache
from urllib.parse import unquote_plus

from fastapi import Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Query
from pydantic import ValidationError
from starlette.types import Scope

from app.api.read_key import check_options
from app.api.schemas import QueryOptions, invalid_request
from pricefit.errors import InvalidInputError, clip, listing

RESERVED = frozenset(QueryOptions.model_fields)
DEEP_OBJECT = re.compile(r"^features\[(.+)\]$")
Pairs = list[tuple[str, str]]


def read_query(scope: Scope, model_in_path: str | None) -> tuple[str | None, QueryOptions, Pairs]:
    """The model asked for, the options and the features."""
    query = scope["query_string"]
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
    if b"features" in query:  # some generated clients send features[size]=3000
        features = [(DEEP_OBJECT.sub(r"\1", name), value) for name, value in features]
    options = _options(tuple(reserved))
    check_options(scope, options)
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


async def refuse_unknown_parameters(request: Request) -> None:
    """A misspelt parameter would otherwise be ignored, and the answer silently be another."""
    route = request.scope["route"]
    # A route that describes its own parameters reads them itself.
    if request.scope["query_string"] and "parameters" not in (route.openapi_extra or {}):
        fields = get_flat_params(route.dependant)
        known = [field.alias for field in fields if isinstance(field.field_info, Query)]
        if unknown := [name for name in request.query_params if name not in known]:
            hint = f"The parameters are {listing(known)}" if known else "This route takes none"
            if request.method == "POST":
                hint += ": options go in the body"
            detail = f"No query parameter '{clip(unknown[0])}'. {hint}."
            raise InvalidInputError("unknown_parameter", detail)
