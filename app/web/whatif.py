"""The what-if form: its fields, and the answer to what is typed in them."""

import json
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote, urlencode

import numpy as np

from app.api.query import RESERVED, Pairs
from app.service.predictions import predict_one
from app.store.registry import Choice
from pricefit.errors import InvalidInputError, clip
from pricefit.features.columns import Category, Date, Feature, iso_date
from pricefit.features.matching import BLANK
from pricefit.model.answers import Answer
from pricefit.model.model import Model
from pricefit.model.redaction import offered_levels
from pricefit.options.pricing import QuoteOptions
from pricefit.presentation.charts.bars import Bar, waterfall
from pricefit.presentation.figures import precision
from pricefit.presentation.wording import contribution
from pricefit.tables import level_key, read_value

MOST_LISTED_LEVELS = 100
MOST_SUGGESTIONS = 1000
TRACKING = re.compile(r"utm_\w+|\w*clid")


class Field(NamedTuple):
    """`control` is `select`, `suggest`, `date`, `decimal` or `text`."""

    name: str
    control: str
    value: str
    hint: str = ""
    levels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Quote:
    """A price; or why there is none, with the feature at fault if one is.

    Amounts are shown as multiples of `step`: more digits would claim more than is known.
    """

    given: dict[str, str]
    answer: Answer | None = None
    step: float = 0
    bars: list[Bar] = field(default_factory=list)
    problem: str = ""
    at_fault: str = ""


def ranked(model: Model) -> list[Feature]:
    """Those that tell most about the price first, by their effect's covariance with it.

    Sorting by the size of the effect would lead with pairs of features that cancel out.
    """
    design, weights = model.line.design, np.array(model.line.theta[1:])
    telling = np.array(model.line.spreads)
    if model.moments:
        pull = model.moments.times(weights[None])[0]
        # A redundant feature has no weight, so it is ranked by the one that it would have alone.
        spare = design.terms_made_from(~model.line.needed)
        weights[spare] = pull[spare] / model.moments.squares[spare].clip(1e-300)
        telling = np.abs(design.shares.T @ (weights * pull))
    return [design.features[at] for at in np.argsort(-telling, kind="stable")]


def read_link(model: Model, pairs: Pairs) -> tuple[dict[str, str], list[str]]:
    """The values as the form spells them, by feature; and the names that are no feature."""
    texts = {name: value for name, value in pairs if value.strip()}
    found = model.parser.match(texts)
    features = {name: model.line.design.features[at] for name, at in found.items()}
    given = {each.name: _spelt(each, texts[name]) for name, each in features.items()}
    return given, [name for name in texts if name not in found and not TRACKING.fullmatch(name)]


def _spelt(feature: Feature, text: str) -> str:
    if isinstance(feature, Category):
        key = level_key(text)
        return next((level for level in _levels(feature) if level_key(level) == key), text)
    if isinstance(feature, Date):
        with suppress(ValueError):
            return iso_date(read_value(text, feature.format))
    return text


def fields(model: Model, given: dict[str, str]) -> list[Field]:
    return [_field(feature, given.get(feature.name, "")) for feature in ranked(model)]


def _levels(category: Category) -> list[str]:
    return [BLANK] * ("" in category.levels + category.pooled) + offered_levels(category)


def _field(feature: Feature, value: str) -> Field:
    if isinstance(feature, Category):
        levels = _levels(feature)
        # A level that is hidden from this key can still be typed.
        is_complete = not feature.phrases and len(levels) == len(feature.levels + feature.pooled)
        control = "select" if is_complete and len(levels) <= MOST_LISTED_LEVELS else "suggest"
        shown = tuple(sorted(levels[:MOST_SUGGESTIONS], key=str.casefold))
        return Field(feature.name, control, value, "Type to search", shown)
    if isinstance(feature, Date):
        # A date control would hide a link's value that is no date.
        control = "date" if not value or _is_iso_date(feature, value) else "text"
        return Field(feature.name, control, value, f"If empty, {iso_date(feature.highest)}")
    span = f"{feature.lowest:.8g} to {feature.highest:.8g}"
    hint = f"{span.replace('.', feature.format.decimal or '.')} {feature.format.unit or ''}"
    # A phone's decimal keypad has no minus sign and no letters.
    control = "decimal" if feature.lowest >= 0 and not feature.word_terms else "text"
    return Field(feature.name, control, value, hint.strip())


def _is_iso_date(feature: Date, text: str) -> bool:
    with suppress(ValueError):
        return iso_date(read_value(text, feature.format)) == text
    return False


def ask(model: Model, given: dict[str, str], comparables: int) -> Quote:
    if not given:
        return Quote(given)
    options = QuoteOptions(explain=True, comparables=comparables)
    try:
        answer = predict_one(Choice(model, ()), given.items(), options)
    except InvalidInputError as error:
        for name, value in given.items():
            if error.detail.startswith(blame := f"{name}={clip(value)}: "):
                return Quote(given, problem=error.detail.removeprefix(blame), at_fault=name)
        return Quote(given, problem=error.detail)
    price, interval, why = answer["prediction"], answer["interval"], answer["explanation"]
    # Two digits of the error; but three of the price, or small contributions would all read 0.
    step = precision(price * fsd, price / 10, interval["lower"]) if (fsd := answer["fsd"]) else 0
    parts = [(contribution(name), amount) for name, amount in why["contributions"].items()]
    return Quote(given, answer, step, waterfall(why["baseline"], parts))


def curl_command(address: str, model_id: str, given: dict[str, str], *, with_key: bool) -> str:
    """The same question, for a POSIX shell. The key is named and never shown."""
    if RESERVED.isdisjoint(given):
        words = [f"{address}models/{model_id}/predict?{urlencode(given, quote_via=quote)}"]
    else:
        body = json.dumps({"model_id": model_id, "rows": [given]})
        words = [f"{address}predict", "-H", "Content-Type: application/json", "-d", body]
    key = ' -H "Authorization: Bearer $PRICEFIT_API_KEY"' * with_key
    return f"curl {shlex.join(words)}{key}"
