"""A model's features together: where each one is in `Rows`, and how blanks are filled."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from pricefit.core.arrays import Floats, Ints, as_column
from pricefit.features.columns import Category, Date, Feature, Number
from pricefit.features.rows import LEFT_OUT, NO_LEVEL, Rows

LATITUDE = re.compile(r"(?<![a-z])lat(?:t?itude?)?(?![a-z])", re.IGNORECASE)
LONGITUDE = re.compile(r"(?<![a-z])(?:lng|lon|long(?:t?itude?)?)(?![a-z])", re.IGNORECASE)


class FeatureSet:
    """`features` are numbers, then dates, then categories: the order of `Rows`."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self.numbers = [feature for feature in features if isinstance(feature, Number)]
        self.dates = [feature for feature in features if isinstance(feature, Date)]
        self.categories = [feature for feature in features if isinstance(feature, Category)]
        self.numeric: list[Number | Date] = [*self.numbers, *self.dates]
        self.features: list[Feature] = [*self.numeric, *self.categories]
        self.position = {feature.name: at for at, feature in enumerate(self.features)}
        ends = list(accumulate((category.width for category in self.categories), initial=0))
        self.code_slices = [slice(start, stop) for start, stop in pairwise(ends)]
        self.level_codes = np.array(ends[:-1], np.intp)
        self.code_count = ends[-1]
        self.last_days = as_column([date.highest for date in self.dates])
        self._means = as_column([feature.mean for feature in self.numeric])
        self.placeholders = [
            (at, value) for at, each in enumerate(self.numeric) for value in each.placeholders
        ]

    @cached_property
    def coordinates(self) -> tuple[str, str] | None:
        """The names of the latitude and the longitude, if there are both."""

        def named(pattern: re.Pattern[str], limit: float) -> str | None:
            found = (x for x in self.numbers if pattern.search(x.name) and abs(x.mean) <= limit)
            return next((number.name for number in found), None)

        north, east = named(LATITUDE, 90), named(LONGITUDE, 360)
        return (north, east) if north and east and north != east else None

    def sale_date(self, time_column: object) -> int | None:
        """Its position. Unless it is the time column, it is the latest: a sale follows the rest."""
        date = max(self.dates, key=lambda x: (x.name == time_column, x.mean), default=None)
        return self.position[date.name] if date else None

    @cached_property
    def directions(self) -> Ints:
        """By feature: 1 if it may only raise the price, −1 if only lower it, and else 0."""
        ordered = (int(category.ordered > 0) for category in self.categories)
        return np.array([*(feature.direction for feature in self.numeric), *ordered], int)

    @cached_property
    def factors(self) -> dict[str, list[int]]:
        """What has an effect of its own, and its features: the coordinates count as one."""
        location = "(location)" if "location" in self.position else "location"
        factors = defaultdict(list)
        for name, at in self.position.items():
            factors[location if name in (self.coordinates or ()) else name].append(at)
        return dict(factors)

    @cached_property
    def factor_of(self) -> Ints:
        """By feature, the position of its factor."""
        found = np.empty(len(self.features), np.intp)
        for at, members in enumerate(self.factors.values()):
            found[members] = at
        return found

    def unknown_rows(self, count: int) -> Rows:
        return Rows(
            np.full((len(self.numeric), count), LEFT_OUT),
            np.full((self.code_count, count), NO_LEVEL, np.int32),
        )

    def fill(self, rows: Rows) -> Floats:
        """The numeric values with the mean for blanks and placeholders, and no date past the last.

        The trend is not extrapolated, because the past says little about the one to come.
        """
        present = np.isfinite(rows.numeric)
        for at, value in self.placeholders:
            present[at] &= rows.numeric[at] != value
        if np.count_nonzero(present) == present.size and not self.dates:
            return rows.numeric
        filled = np.where(present, rows.numeric, self._means)
        days = filled[len(self.numbers) :]
        np.minimum(days, self.last_days, out=days)
        return filled
