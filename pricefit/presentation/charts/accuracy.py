"""Pictures of how close a model comes, from its sample of training rows."""

from collections.abc import Sequence

import numpy as np

from pricefit.errors import counted
from pricefit.model.answers import batch
from pricefit.model.model import Model
from pricefit.model.summary import Points
from pricefit.options.pricing import USUAL_LEVEL, QuoteOptions
from pricefit.presentation.charts import axes
from pricefit.presentation.charts.plot import Plot

LINE_POINTS = 60


def plots(model: Model) -> list[Plot]:
    if not (points := model.plots.points):
        return []
    line = [_fitted_line(model, points.value, points.price)] if points.value else []
    return [*line, *side_by_side([model]), _residuals(model, points)]


def side_by_side(models: Sequence[Model]) -> list[Plot]:
    """Estimates against prices; on one scale, if the models are of one target."""

    def reach(target: str) -> list[float]:
        alike = (each.plots.points for each in models if each.summary.target == target)
        return [amount for points in alike if points for amount in points.price + points.estimate]

    return [
        _against_actual(model, model.plots.points, reach(model.summary.target))
        for model in models
        if model.plots.points
    ]


def _against_actual(model: Model, points: Points, reach: list[float]) -> Plot:
    rows = model.summary.rows
    shown = counted(rows, "row")
    if len(points.price) < rows:
        shown = f"a sample of {len(points.price)} of the {shown}"
    plot = Plot(
        "Predicted against actual",
        f"The nearer a dot is to the diagonal, the better its estimate. It shows {shown}.",
        axes.fitting(f"Actual {model.summary.target}", reach),
        axes.fitting("Predicted", reach),
    )
    plot.line("rule", [plot.x.low, plot.x.high], [plot.x.low, plot.x.high])
    plot.scatter("rows", points.price, points.estimate)
    return plot


def _fitted_line(model: Model, values: list[float], prices: list[float]) -> Plot:
    name = model.summary.features[0].name
    grid = np.linspace(min(values), max(values), LINE_POINTS).tolist()
    answers = batch(model, [{name: x} for x in grid], QuoteOptions())
    served = [
        (x, answer)
        for x, answer in zip(grid, answers["predictions"], strict=True)
        if answer["prediction"] is not None
    ]
    ranges = [(x, each["lower"], each["upper"]) for x, a in served if (each := a["interval"])]
    across, lower, upper = np.reshape(ranges, (-1, 3)).T
    estimates = [answer["prediction"] for _, answer in served]
    band = f" The band should hold {USUAL_LEVEL:.0%} of prices." if ranges else ""
    plot = Plot(
        "The data and the fitted line",
        f"Each dot is a row, and the line is the model's price.{band}",
        axes.linear(name, values),
        axes.linear(model.summary.target, [*prices, *estimates, *lower, *upper]),
    )
    plot.band(across, lower, upper)
    plot.line("curve", [x for x, _ in served], estimates)
    plot.scatter("rows", values, prices)
    return plot


@np.errstate(all="ignore")
def _residuals(model: Model, points: Points) -> Plot:
    prices, estimates = np.array(points.price), np.array(points.estimate)
    relative = bool((prices > 0).all())
    errors = 100 * (estimates / prices - 1) if relative else estimates - prices
    sizes = np.abs(errors)
    # One wild miss would flatten all the others.
    limit = min(sizes.max(), 3 * np.quantile(sizes, 0.95))
    caption = "Dots above the line were priced too high. An even cloud is good; a slope or a bend "
    caption += "is a pattern that the model misses."
    if beyond := int((sizes > limit).sum()):
        caption += f" At the edge: {counted(beyond, 'row')} off the scale."
    plot = Plot(
        "Residuals",
        caption,
        axes.fitting(f"Predicted {model.summary.target}", estimates),
        axes.linear("Too high or too low by", [-limit, limit], suffix="%" * relative),
    )
    plot.rule(0)
    plot.scatter("rows", estimates, errors.clip(-limit, limit))
    return plot
