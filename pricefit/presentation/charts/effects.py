"""Pictures of how the price moves with each feature."""

from datetime import date
from typing import NamedTuple

from pricefit.model.model import Model
from pricefit.model.summary import Effect
from pricefit.presentation.charts import axes
from pricefit.presentation.charts.bars import Bar, from_zero
from pricefit.presentation.charts.plot import Plot
from pricefit.presentation.figures import signed
from pricefit.tables import EPOCH

MOST_RANKED = 10
MOST_PICTURES = 100
MOST_LEVELS = 8


class Levels(NamedTuple):
    title: str
    caption: str
    bars: list[Bar]


def ranking(model: Model) -> list[Bar]:
    return from_zero([(effect.feature, effect.spread) for effect in model.effects[:MOST_RANKED]])


def pictures(model: Model) -> list[Plot | Levels]:
    """The strongest feature first."""
    counts = {feature.name: len(feature.levels or ()) for feature in model.summary.features}
    return [
        _curve(effect)
        if effect.type in ("number", "date")
        else _levels(effect, counts.get(effect.feature, len(effect.values)))
        for effect in model.effects[:MOST_PICTURES]
    ]


def _levels(effect: Effect, count: int) -> Levels:
    levels = sorted(zip(map(str, effect.values), effect.effect, strict=True), key=lambda x: -x[1])
    caption, half = "", MOST_LEVELS // 2
    if len(levels) > MOST_LEVELS:
        among = f"the {len(levels)} commonest" if len(levels) < count else f"{count}"
        caption = f"The {half} highest and {half} lowest of {among} values."
        del levels[half:-half]
    return Levels(effect.feature, caption, from_zero(levels))


def _curve(effect: Effect) -> Plot:
    if effect.type == "date":
        values = [float((date.fromisoformat(str(x)) - EPOCH).days) for x in effect.values]
        across, labels = axes.calendar("", values), [str(x) for x in effect.values]
    else:
        values = [float(x) for x in effect.values]
        across, labels = axes.linear("", values), [_rounded(x) for x in values]
    points = list(zip(effect.effect, labels, strict=True))
    (least, low), (most, high) = min(points), max(points)
    plot = Plot(
        effect.feature,
        f"From {signed(least)} at {low} to {signed(most)} at {high}." if most > least else "Flat.",
        across,
        axes.linear("", [0, *effect.effect]),
    )
    plot.rule(0)
    plot.line("curve", values, effect.effect)
    return plot


def _rounded(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
