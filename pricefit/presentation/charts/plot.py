"""A plot: two axes and some marks. Places are in per cent, so it fits any width."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from pricefit.presentation.charts.axes import Axis


@dataclass
class Plot:
    """`caption` is also the text alternative. A style is a CSS class."""

    title: str
    caption: str
    x: Axis
    y: Axis
    paths: list[tuple[str, str]] = field(default_factory=list)
    dots: list[tuple[str, list[list[float]]]] = field(default_factory=list)

    def line(self, style: str, x: ArrayLike, y: ArrayLike) -> None:
        points = " ".join(f"{across:g},{down:g}" for across, down in self._points(x, y))
        self.paths.append((style, points))

    def band(self, x: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> None:
        self.line("band", np.append(x, np.flip(x)), np.append(lower, np.flip(upper)))

    def rule(self, height: float) -> None:
        self.line("rule", [self.x.low, self.x.high], [height, height])

    def scatter(self, style: str, x: ArrayLike, y: ArrayLike) -> None:
        self.dots.append((style, self._points(x, y)))

    def _points(self, x: ArrayLike, y: ArrayLike) -> list[list[float]]:
        return np.column_stack([self.x.place(x), 100 - self.y.place(y)]).round(2).tolist()
