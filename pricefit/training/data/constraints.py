"""The options `increasing`, `decreasing` and `order`, checked against the table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from pricefit.errors import InvalidInputError, clip, listing
from pricefit.options.forms import conflict
from pricefit.options.training import TrainOptions
from pricefit.tables import Column, find_name, level_key, require_name, require_names


@dataclass(frozen=True)
class Constraints:
    """By column: 1 if it may only raise the price, or −1; or its levels, from the cheapest up."""

    directions: dict[str, int]
    orders: dict[str, list[str]]

    @classmethod
    def of(cls, names: Sequence[str], options: TrainOptions) -> Self:
        directions = dict.fromkeys(require_names(options.increasing, names, "increasing"), 1)
        falling = require_names(options.decreasing, names, "decreasing")
        orders = [_parse_order(text, names) for text in options.order]
        every = [*directions, *set(falling), *(name for name, _ in orders)]
        if twice := [name for name in every if every.count(name) > 1]:
            raise conflict(f"'{twice[0]}' has more than one of increasing, decreasing and order.")
        return cls(directions | dict.fromkeys(falling, -1), dict(orders))

    def check(self, features: Sequence[Column]) -> None:
        """A constraint that silently did nothing would be taken for a guarantee."""
        columns = {column.name: column for column in features}
        for name in (*self.directions, *self.orders):
            if name not in columns:
                raise conflict(f"'{name}' is constrained, but is not a feature. Drop one option.")
            if name in self.directions and columns[name].format.type == "category":
                raise conflict(f"'{name}' is a category. Rank its levels with order={name}:a<b<c.")
        for name, levels in self.orders.items():
            known = set(map(level_key, ["", *columns[name].labels]))
            absent = [level for level in levels if level_key(level) not in known]
            # A scale may have levels that no sale has. It is a slip if it also lacks a real one.
            if absent and known - {""} - set(map(level_key, levels)):
                detail = f"order: no sale has {name}={clip(absent[0])}. Its levels are "
                raise InvalidInputError(
                    "invalid_option", f"{detail}{listing(columns[name].labels)}."
                )


def _parse_order(text: str, names: Sequence[str]) -> tuple[str, list[str]]:
    colons = [at for at, character in enumerate(text[:1000]) if character == ":"] or [len(text)]
    at = next((at for at in colons if find_name(text[:at], names)), colons[0])
    levels = [level.strip() for level in text[at + 1 :].split("<")]
    if len(levels) < 2 or not all(levels) or len(set(map(level_key, levels))) < len(levels):
        detail = f"order={clip(text)}: give a column and different levels, as in quality:poor<good."
        raise InvalidInputError("invalid_option", detail)
    levels = ["" if level == "(blank)" else level for level in levels]
    return require_name(text[:at], names, "order"), levels
