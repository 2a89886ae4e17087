"""How the price moves with each feature while the others stay as they are."""

from itertools import compress

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.features.columns import Category, Date, Number, iso_date
from pricefit.features.design import Design
from pricefit.features.rows import Rows
from pricefit.features.terms.powers import Powers
from pricefit.model.linear import LinearModel
from pricefit.model.summary import Effect

CURVE_POINTS = 25
MOST_LEVELS = 60


def effects(line: LinearModel, covariance: Floats, background: Rows | None = None) -> list[Effect]:
    """Each feature's effect, averaged over the `background` rows; the strongest first.

    Only interactions make the background matter, so any one row does for a design without.
    """
    design, theta = line.design, np.array(line.theta)
    rows = _any_row(design) if background is None else background
    weighted = design.shares.multiply(theta[1:, None]).tocsc()
    spreads = np.sqrt(np.abs((weighted.T @ covariance @ weighted).diagonal()) / line.rows)
    typical = theta[0] + theta[1:] @ line.term_means
    interacting = {name for term in design.terms if term.sources[1:] for name in term.sources}

    def in_price(change: Floats) -> Floats:
        return np.exp(typical) * np.expm1(change.clip(max=50)) if line.log_target else change

    found = []
    for at, feature in compress(enumerate(design.features), line.needed):
        own = np.where(weighted[:, [at]].toarray()[:, 0] != 0, theta[1:], 0)
        base = rows if feature.name in interacting else rows.take(slice(1))
        values, varied = _vary(line, at, base)
        change = design.encode(varied).times(own).reshape(len(values), -1).mean(axis=1)
        # From the background's own average where there is one, so that the curve is centred on it.
        average = design.encode(base).times(own).mean() if len(base) > 1 else own @ line.term_means
        found.append(
            Effect(
                feature=feature.name,
                type=feature.type,
                values=values,
                effect=in_price(change - average).tolist(),
                spread=float(in_price(spreads[at : at + 1])[0]),
            )
        )
    return sorted(found, key=lambda effect: -effect.spread)


def _any_row(design: Design) -> Rows:
    means = np.array([feature.mean for feature in design.numeric]).reshape(-1, 1)
    return Rows(means, np.zeros((design.code_count, 1), np.int32))


def _vary(line: LinearModel, at: int, base: Rows) -> tuple[list[float] | list[str], Rows]:
    """Values of one feature, and the base rows once with each of them."""
    design, feature = line.design, line.design.features[at]
    if isinstance(feature, Category):
        levels = _commonest_levels(feature, line)
        codes = np.array([feature.codes(label) for label in [*levels, *feature.pooled[:1]]]).T
        varied = base.take(np.tile(np.arange(len(base)), codes.shape[1]))
        varied.codes[design.code_slices[at - len(design.numeric)]] = codes.repeat(len(base), axis=1)
        return [level or "(blank)" for level in levels] + ["(other)"] * bool(feature.pooled), varied
    points = _points(feature, design)
    varied = base.take(np.tile(np.arange(len(base)), len(points)))
    varied.numeric[at] = points.repeat(len(base))
    return (list(map(iso_date, points)) if feature.type == "date" else points.tolist()), varied


def _commonest_levels(category: Category, line: LinearModel) -> list[str]:
    shares = dict(zip(line.design.term_names, line.term_means, strict=True))
    # The reference level has no term, and is the commonest.
    by_share = sorted(
        category.levels, key=lambda x: -shares.get(f"{category.name}={x or '(blank)'}", 1)
    )
    return by_share[:MOST_LEVELS]


def _points(feature: Number | Date, design: Design) -> Floats:
    """A curve's own knots, or even steps across the bulk of the values."""
    if feature.name in design.knots:
        return np.array(design.knots[feature.name])
    low, high = max(feature.lowest, feature.usual[0]), min(feature.highest, feature.usual[1])
    if isinstance(feature, Number):
        return np.linspace(low, high, CURVE_POINTS)
    straight = Powers(degree=1) in design.kinds
    return np.unique(np.linspace(low, high, 2 if straight else CURVE_POINTS).round())
