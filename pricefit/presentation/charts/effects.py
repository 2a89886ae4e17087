"""Pictures of how the price moves with each feature."""

from datetime import date
from typing import NamedTuple

import numpy as np

from pricefit.features.columns import Number
from pricefit.model.model import Model
from pricefit.model.summary import Effect
from pricefit.presentation.charts import axes
from pricefit.presentation.charts.bars import Bar, from_zero
from pricefit.presentation.charts.plot import Plot
from pricefit.presentation.figures import roughly, signed
from pricefit.tables import EPOCH

MOST_RANKED = 10
MOST_PICTURES = 100
MOST_LEVELS = 30
LARGEST_DOT = 9


class Levels(NamedTuple):
    title: str
    caption: str
    bars: list[Bar]


def ranking(model: Model) -> list[Bar]:
    return from_zero([(effect.feature, effect.spread) for effect in model.effects[:MOST_RANKED]])


def pictures(model: Model) -> list[Plot | Levels]:
    """The strongest feature first."""
    return [_picture(model, effect) for effect in model.effects[:MOST_PICTURES]]


def _picture(model: Model, effect: Effect) -> Plot | Levels:
    design = model.line.design
    if effect.type == "location":
        return _map(effect, *design.coordinates or ())
    if effect.type == "category":
        return _levels(effect)
    if effect.type == "date":
        days = [float((date.fromisoformat(str(x)) - EPOCH).days) for x in effect.values]
        labels = list(map(str, effect.values))
        return _curve(effect.feature, axes.calendar("", days), days, labels, effect.effect)
    number = design.features[design.position[effect.feature]]
    assert isinstance(number, Number)
    return _number(effect, number, model.plots.gaps.get(number.name))


def _levels(effect: Effect) -> Levels:
    levels = sorted(zip(map(str, effect.values), effect.effect, strict=True), key=lambda x: -x[1])
    caption, half = "", MOST_LEVELS // 2
    if len(levels) > MOST_LEVELS:
        caption = f"The {half} highest and {half} lowest of {len(levels):,} values."
        del levels[half:-half]
    return Levels(effect.feature, caption, from_zero(levels))


def _number(effect: Effect, number: Number, after_gap: float | None) -> Plot | Levels:
    """A lowest value that lies apart is given in words, or as a bar if there is one other."""
    values, amounts = list(map(float, effect.values)), effect.effect
    apart = ""
    if after_gap is not None and values[0] == number.lowest and after_gap <= values[-1]:
        if after_gap == number.highest:
            labels = ("no", "yes") if number.format.yes_no else map(_short, (values[0], after_gap))
            ends = list(zip(labels, (amounts[0], amounts[-1]), strict=True))
            return Levels(effect.feature, "", from_zero(ends))
        apart = f" At {_short(values[0])}, which is off the scale, {_amount(amounts[0])}."
        drawn = [after_gap, *(x for x in values if x > after_gap)]
        values, amounts = drawn, np.interp(drawn, values, amounts).tolist()
    across = axes.linear("", values, whole=all(x.is_integer() for x in values))
    plot = _curve(effect.feature, across, values, list(map(_short, values)), amounts)
    plot.caption += apart
    return plot


def _curve(
    name: str, across: axes.Axis, values: list[float], labels: list[str], amounts: list[float]
) -> Plot:
    points = list(zip(amounts, labels, strict=True))
    (least, low), (most, high) = min(points), max(points)
    caption = f"From {_amount(least)} at {low} to {_amount(most)} at {high}."
    plot = Plot(name, caption if most > least else "Flat.", across, axes.linear("", [0, *amounts]))
    plot.rule(0)
    plot.line("curve", values, amounts)
    return plot


def _map(effect: Effect, latitude: str, longitude: str) -> Plot:
    north, east = np.array([str(each).split(", ") for each in effect.values], float).T
    amounts = np.array(effect.effect)
    plot = Plot(
        effect.feature,
        f"From {_amount(amounts.min())} to {_amount(amounts.max())}, on a grid over the area. "
        "Solid dots add to the price, and hollow ones take from it.",
        axes.linear(longitude, east),
        axes.linear(latitude, north),
    )
    radii = 1 + (LARGEST_DOT - 1) * np.sqrt(np.abs(amounts) / (np.abs(amounts).max() or 1))
    for style, own in (("up", amounts >= 0), ("down hollow", amounts < 0)):
        plot.scatter(style, east[own], north[own], radii[own])
    return plot


def _amount(value: float) -> str:
    return signed(roughly(value))


def _short(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
