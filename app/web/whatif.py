"""The what-if form: its fields, and the answer to what is typed in them."""

import json
import shlex
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote, urlencode

import numpy as np

from app.api.query import RESERVED, Pairs
from app.service.predictions import predict_one
from app.store.registry import Choice
from pricefit.errors import InvalidInputError, clip
from pricefit.features.columns import Category, Date, Feature, iso_date
from pricefit.model.answers import Answer
from pricefit.model.model import Model
from pricefit.model.redaction import offered_levels
from pricefit.options.pricing import QuoteOptions
from pricefit.presentation.charts.bars import Bar, waterfall

MOST_LISTED_LEVELS = 100
MOST_SUGGESTIONS = 1000


class Field(NamedTuple):
    """`control` is `select`, `suggest`, `date`, `decimal` or `text`."""

    name: str
    control: str
    hint: str = ""
    levels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Quote:
    """A price; or why there is none, with the feature at fault if one is."""

    given: dict[str, str]
    answer: Answer | None = None
    steps: list[Bar] = field(default_factory=list)
    problem: str = ""
    at_fault: str = ""


def fields(model: Model) -> list[Field]:
    """Those that tell most about the price first, by their effect's covariance with it.

    Sorting by the size of the effect would lead with pairs of features that cancel out.
    """
    design, weights = model.line.design, np.array(model.line.theta[1:])
    if model.cross is None:
        return [_field(design.features[at]) for at in np.argsort(-np.array(model.line.spreads))]
    pull = model.cross @ weights
    # A redundant feature has no weight, so it is ranked by the one that it would have alone.
    spare = design.terms_made_from(~model.line.needed)
    weights[spare] = pull[spare] / model.cross.diagonal()[spare].clip(1e-300)
    telling = np.abs(design.shares.T @ (weights * pull))
    return [_field(design.features[at]) for at in np.argsort(-telling, kind="stable")]


def _field(feature: Feature) -> Field:
    if isinstance(feature, Category):
        levels = offered_levels(feature)
        # A level that is hidden from this key can still be typed.
        is_complete = not feature.phrases and len(levels) == sum(
            map(bool, feature.levels + feature.pooled)
        )
        listed = is_complete and len(levels) <= MOST_LISTED_LEVELS
        shown = tuple(sorted(levels[:MOST_SUGGESTIONS], key=str.casefold))
        return Field(feature.name, "select" if listed else "suggest", "Type to search", shown)
    if isinstance(feature, Date):
        return Field(feature.name, "date", f"If empty, {iso_date(feature.highest)}")
    span = f"{feature.lowest:.8g} to {feature.highest:.8g}"
    hint = f"{span.replace('.', feature.format.decimal or '.')} {feature.format.unit or ''}"
    # A phone's decimal keypad has no minus sign.
    return Field(feature.name, "decimal" if feature.lowest >= 0 else "text", hint.strip())


def ask(model: Model, pairs: Pairs) -> Quote:
    given = {name: value for name, value in pairs if value.strip()}
    if not given:
        return Quote(given)
    try:
        answer = predict_one(Choice(model, ()), given.items(), QuoteOptions(explain=True))
    except InvalidInputError as error:
        for name, value in given.items():
            if error.detail.startswith(blame := f"{name}={clip(value)}: "):
                return Quote(given, problem=error.detail.removeprefix(blame), at_fault=name)
        return Quote(given, problem=error.detail)
    return Quote(given, answer, waterfall(**answer["explanation"]))


def curl_command(address: str, model_id: str, given: dict[str, str], *, with_key: bool) -> str:
    """The same question, for a POSIX shell. The key is named and never shown."""
    if RESERVED.isdisjoint(given):
        words = [f"{address}models/{model_id}/predict?{urlencode(given, quote_via=quote)}"]
    else:
        body = json.dumps({"model_id": model_id, "rows": [given]})
        words = [f"{address}predict", "-H", "Content-Type: application/json", "-d", body]
    key = ' -H "Authorization: Bearer $PRICEFIT_API_KEY"' * with_key
    return f"curl {shlex.join(words)}{key}"
