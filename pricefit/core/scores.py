"""How close estimates come to prices, as a summary that merges."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pricefit.core.arrays import Floats, Mask
from pricefit.core.moments import Moments


@dataclass(frozen=True, slots=True)
class Scores:
    """Sums over every row, and the pairs of the sampled rows for figures that need order."""

    prices: Moments
    squared_error: float
    absolute_error: float
    priced: int
    within_10: int
    within_20: int
    samples: tuple[tuple[Floats, Floats], ...]

    @classmethod
    def of(
        cls, prices: Floats, estimates: Floats, sampled: Mask, weights: Floats | None = None
    ) -> Self:
        misses, sizes = np.abs(estimates - prices), np.abs(prices)
        weighted = misses if weights is None else misses * weights
        # A miss has no percentage where the price is zero.
        priced = sizes > 0
        return cls(
            Moments.of_columns(prices[None], weights),
            float(weighted @ misses),
            float(weighted.sum()),
            int(np.count_nonzero(priced)),
            int(np.count_nonzero((misses <= 0.1 * sizes) & priced)),
            int(np.count_nonzero((misses <= 0.2 * sizes) & priced)),
            ((prices[sampled], estimates[sampled]),),
        )

    def __add__(self, other: Scores) -> Scores:
        return Scores(
            self.prices + other.prices,
            self.squared_error + other.squared_error,
            self.absolute_error + other.absolute_error,
            self.priced + other.priced,
            self.within_10 + other.within_10,
            self.within_20 + other.within_20,
            self.samples + other.samples,
        )

    @property
    def mse(self) -> float:
        return self.squared_error / self.prices.weight

    def sample(self) -> tuple[Floats, Floats]:
        """The sampled prices and their estimates."""
        prices, estimates = zip(*self.samples, strict=True)
        return np.concatenate(prices), np.concatenate(estimates)

    def figures(self, *, centred: bool = True) -> dict[str, float | None]:
        """The usual metrics, None where undefined. R² is about zero unless `centred`."""
        variance = float((self.prices if centred else self.prices.about_zero()).sd[0]) ** 2
        return {
            "mse": self.mse,
            "rmse": self.mse**0.5,
            "mae": self.absolute_error / self.prices.weight,
            "r2": 1 - self.mse / variance if variance else None,
            "mdape": median_error(*self.sample()),
            "within_10": self.within_10 / self.priced if self.priced else None,
            "within_20": self.within_20 / self.priced if self.priced else None,
        }


@np.errstate(all="ignore")
def median_error(prices: Floats, estimates: Floats) -> float | None:
    """The median of |estimate/price − 1|, which a price of zero does not have."""
    relative = np.abs(estimates / prices - 1)[prices != 0]
    return float(np.median(relative, overwrite_input=True)) if relative.size else None
