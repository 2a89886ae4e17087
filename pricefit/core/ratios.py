"""The ratio study by which property assessors judge a valuation model."""

from typing import Any

import numpy as np

from pricefit.core.arrays import Floats

BANDS = 5


def ratio_figures(prices: Floats, estimates: Floats) -> dict[str, Any] | None:
    """None unless prices are positive, and estimates are on the whole."""
    ratios = estimates / prices if prices.min() > 0 else np.zeros(1)
    median = float(np.median(ratios))
    if median <= 0 or estimates.sum() <= 0 or not np.isfinite(ratios.sum()):
        return None
    value = _value(prices, estimates, median)
    doublings = np.log2(value[value > 0])
    doublings -= doublings.mean()
    spread = doublings @ doublings
    return {
        "median_ratio": median,
        "cod": 100 * np.abs(ratios - median).mean() / median,
        "prd": ratios.mean() / (estimates.sum() / prices.sum()),
        "prb": doublings @ ratios[value > 0] / median / spread if spread > 1e-20 else None,
    }


def ratio_study(prices: Floats, estimates: Floats) -> dict[str, Any] | None:
    """The figures, and a band for each fifth of the rows by value."""
    if (figures := ratio_figures(prices, estimates)) is None:
        return None
    ratios, value = estimates / prices, _value(prices, estimates, figures["median_ratio"])
    bands = [
        {
            "lower": value[band[0]],
            "upper": value[band[-1]],
            "rows": len(band),
            "mdape": np.median(np.abs(ratios[band] - 1)),
            "median_ratio": np.median(ratios[band]),
        }
        for band in np.array_split(np.argsort(value), min(BANDS, len(value)))
    ]
    return figures | {"bands": bands}


def _value(prices: Floats, estimates: Floats, median_ratio: float) -> Floats:
    """Measured by price and estimate together: either alone would build in a bias."""
    return (estimates / median_ratio + prices) / 2
