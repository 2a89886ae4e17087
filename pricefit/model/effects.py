"""How the price moves with each feature while the others stay as they are."""

from itertools import product
from typing import Literal

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.features.columns import Category, Date, Number, iso_date
from pricefit.features.design import Design
from pricefit.features.rows import Rows
from pricefit.features.terms.powers import Powers
from pricefit.model.linear import LinearModel
from pricefit.model.summary import Effect

CURVE_POINTS = 25
MAP_POINTS = 7


def effects(line: LinearModel) -> list[Effect]:
    """The strongest first."""
    design, found = line.design, []
    weights, means = line.effect_weights.tocsc(), np.array(line.term_means)

    def in_price(change: Floats) -> Floats:
        return np.exp(line.typical) * np.expm1(change.clip(max=50)) if line.log_target else change

    for factor, (name, members) in enumerate(design.factors.items()):
        if not line.needed[members].any():
            continue
        kind: Literal["number", "category", "date", "location"]
        kind = "location" if members[1:] else design.features[members[0]].type
        values, rows = _map(design) if members[1:] else _vary(line, members[0])
        own = weights[:, [factor]].toarray()[:, 0]
        effect = in_price(design.times(rows, own) - own @ means).tolist()
        spread = in_price(np.array([line.spreads[members[0]]]))[0]
        found.append(Effect(feature=name, type=kind, values=values, effect=effect, spread=spread))
    return sorted(found, key=lambda effect: -effect.spread)


def _vary(line: LinearModel, at: int) -> tuple[list[float] | list[str], Rows]:
    """Values of one feature, and a row with each of them."""
    design, feature = line.design, line.design.features[at]
    if isinstance(feature, Category):
        levels = _commonest_first(feature, line)
        codes = np.array([feature.codes(label) for label in [*levels, *feature.pooled[:1]]]).T
        rows = _average_rows(design, codes.shape[1])
        rows.codes[design.code_slices[at - len(design.numeric)]] = codes
        return [level or "(blank)" for level in levels] + ["(other)"] * bool(feature.pooled), rows
    points = _points(feature, design)
    rows = _average_rows(design, len(points))
    rows.numeric[at] = points
    return (list(map(iso_date, points)) if feature.type == "date" else points.tolist()), rows


def _map(design: Design) -> tuple[list[str], Rows]:
    """Points on a grid over the area, as `latitude, longitude`."""
    at = [design.position[name] for name in design.coordinates or ()]
    lines = (
        np.linspace(*_bulk(design.numeric[each]), MAP_POINTS + 2)[1:-1].round(4) for each in at
    )
    points = list(product(*lines))
    rows = _average_rows(design, len(points))
    rows.numeric[at] = np.transpose(points)
    return [f"{north}, {east}" for north, east in points], rows


def _average_rows(design: Design, count: int) -> Rows:
    """Only a format 1 model's effects depend on the other features, and those are stored."""
    rows = design.unknown_rows(count)
    rows.numeric[:] = design.fill(rows)
    return rows


def _commonest_first(category: Category, line: LinearModel) -> list[str]:
    shares = dict(zip(line.design.term_names, line.term_means, strict=True))
    # The reference level has no term, and is the commonest.
    return sorted(
        category.levels, key=lambda x: -shares.get(f"{category.name}={x or '(blank)'}", 1)
    )


def _points(feature: Number | Date, design: Design) -> Floats:
    """A curve's own knots, or even steps across the bulk of the values."""
    if feature.name in design.knots:
        return np.array(design.knots[feature.name])
    if isinstance(feature, Number):
        return np.linspace(*_bulk(feature), CURVE_POINTS)
    straight = Powers(degree=1) in design.kinds
    return np.unique(np.linspace(*_bulk(feature), 2 if straight else CURVE_POINTS).round())


def _bulk(feature: Number | Date) -> tuple[float, float]:
    return max(feature.lowest, feature.usual[0]), min(feature.highest, feature.usual[1])
