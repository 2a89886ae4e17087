"""A plot: two axes and some marks. Places are in per cent, so it fits any width."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pricefit.presentation.charts.axes import Axis

RADII = {"start": 5, "chosen": 5, "steps": 2.5}
MANY_DOTS = 100


class Dot(NamedTuple):
    x: float
    y: float
    radius: float
    label: str


@dataclass
class Plot:
    """`caption` is also the text alternative. A style is a CSS class."""

    title: str
    caption: str
    x: Axis
    y: Axis
    paths: list[tuple[str, str]] = field(default_factory=list)
    dots: list[tuple[str, list[Dot]]] = field(default_factory=list)

    def line(self, style: str, x: ArrayLike, y: ArrayLike) -> None:
        points = " ".join(f"{across:g},{down:g}" for across, down in self._points(x, y))
        self.paths.append((style, points))

    def band(self, x: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> None:
        self.line("band", np.append(x, np.flip(x)), np.append(lower, np.flip(upper)))

    def rule(self, height: float) -> None:
        self.line("rule", [self.x.low, self.x.high], [height, height])

    def scatter(
        self,
        style: str,
        x: ArrayLike,
        y: ArrayLike,
        radius: ArrayLike | None = None,
        labels: Sequence[str] = (),
    ) -> None:
        points = self._points(x, y)
        if radius is None:
            radius = RADII.get(style, 2.5 if len(points) > MANY_DOTS else 3.5)
        radii = np.broadcast_to(radius, len(points)).round(1).tolist()
        marks = zip(points, radii, labels or [""] * len(points), strict=True)
        self.dots.append((style, [Dot(x, y, size, label) for (x, y), size, label in marks]))

    def _points(self, x: ArrayLike, y: ArrayLike) -> list[list[float]]:
        return np.column_stack([self.x.place(x), 100 - self.y.place(y)]).round(2).tolist()
