"""A quote's comparable sales, side by side with the item."""

from contextlib import suppress
from math import isnan
from typing import Any, NamedTuple

import numpy as np

from app.web.whatif import Quote, ranked
from pricefit.features.columns import Category, Feature, iso_date
from pricefit.features.matching import BLANK
from pricefit.model.model import Model
from pricefit.presentation.charts.comparables import positions
from pricefit.presentation.charts.plot import Plot
from pricefit.presentation.figures import cell
from pricefit.tables import level_key, read_value

SHOWN = 5
FEWEST_ROWS = 6


class Row(NamedTuple):
    """For each sale, its value and whether that differs from the item's, if the item has one."""

    feature: str
    own: str
    cells: list[tuple[str, bool]]


class Comparables(NamedTuple):
    sales: list[dict[str, Any]]
    rows: list[Row]
    plot: Plot | None


def side_by_side(model: Model, quote: Quote) -> Comparables | None:
    """The features that were given, the dates, and then the strongest of the others."""
    if not (quote.answer and (sales := quote.answer.get("comparables"))):
        return None
    design = model.line.design
    own = {x.name: _value(x, quote.given[x.name]) for x in design.features if x.name in quote.given}
    plot = None
    if names := design.coordinates:
        records = [own, *(sale["features"] for sale in sales)]
        places = np.array([[each.get(name) for name in names] for each in records], float)
        plot = positions(model, places[0], places[1:])
    features = [each for each in ranked(model) if not plot or each.name not in (names or ())]
    leading = [each for each in features if each.name in own or each.type == "date"]
    others = [each for each in features if each.name not in own and each.type != "date"]

    shown = leading + others[: max(FEWEST_ROWS - len(leading), 0)]
    rows = []
    for feature in shown:
        given = own.get(feature.name)
        values = [sale["features"][feature.name] for sale in sales]
        cells = [(cell(x) or BLANK, given is not None and _differ(x, given)) for x in values]
        rows.append(Row(feature.name, quote.given.get(feature.name, ""), cells))
    return Comparables(sales, rows, plot)


def _value(feature: Feature, text: str) -> float | str | None:
    """As a sale would have it. None for what the model reads as not known."""
    if isinstance(feature, Category):
        return text
    with suppress(ValueError):
        if not isnan(number := read_value(text, feature.format)):
            return iso_date(number) if feature.type == "date" else number
    return None


def _differ(sold: float | str | None, given: float | str) -> bool:
    return level_key(BLANK if sold is None else sold) != level_key(given)
