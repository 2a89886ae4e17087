"""The columns that the options name, as the file spells them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from pricefit.errors import InvalidInputError
from pricefit.model.summary import Reason
from pricefit.options.training import TrainOptions
from pricefit.tables import (
    Condition,
    find_name,
    name_key,
    parse_conditions,
    require_name,
    require_names,
)
from pricefit.training.data.constraints import Constraints


@dataclass(frozen=True)
class Roles:
    """`target` is None where names alone do not settle it; it may then be one of `priced`.

    `unwanted` says why some columns are no features. No rule of thumb drops an `insisted` one.
    """

    target: str | None
    priced: list[str]
    categorical: list[str]
    numeric: list[str]
    insisted: set[str]
    unwanted: dict[str, str]
    conditions: list[Condition]
    time_column: str | None
    weight: str | None
    group: str | None
    label: str | None
    constraints: Constraints

    @classmethod
    def of(cls, names: Sequence[str], options: TrainOptions) -> Self:
        features, exclude, categorical, numeric = (
            require_names(getattr(options, option), names, option)
            for option in ("features", "exclude", "categorical", "numeric")
        )
        target = _named_target(names, options.target, exclude)
        time_column, weight, group, label = (
            require_name(name, names, option) if (name := getattr(options, option)) else None
            for option in ("time_column", "weight", "group", "label")
        )
        constraints = Constraints.of(names, options)
        categorical += constraints.orders
        constrained = [*constraints.directions, *constraints.orders]
        _refuse_overlap(
            [label],
            [*features, *constrained, target or ""],
            "label, which is no feature nor the target",
        )
        conditions = parse_conditions(options.where, names)
        _refuse_overlap(features, exclude, "both features and exclude")
        _refuse_overlap(
            [weight], [*features, *categorical, target or ""], "weight, and a feature or the target"
        )
        _refuse_overlap([group], [target or ""], "group, and the target")
        _refuse_overlap(categorical, numeric, "both categorical and numeric")
        _refuse_overlap(
            [target], [*features, *categorical], "features or categorical, and the target"
        )

        unwanted: dict[str, str] = {}
        unwanted |= dict.fromkeys(set(names) - set(features) if features else (), Reason.NOT_CHOSEN)
        unwanted |= dict.fromkeys(exclude, Reason.EXCLUDED)
        unwanted |= {weight: Reason.WEIGHT} if weight else {}
        unwanted |= {label: Reason.LABEL} if label else {}
        taken = {*features, *exclude, group, label}
        priced = [name for name in names if "price" in name_key(name) and name not in taken]
        return cls(
            target=target,
            priced=[] if target else priced,
            categorical=categorical,
            numeric=[*numeric, *filter(None, [target, weight])],
            insisted={*features, *categorical, *numeric, *constrained},
            unwanted=unwanted,
            conditions=conditions,
            time_column=time_column,
            weight=weight,
            group=group,
            label=label,
            constraints=constraints,
        )

    @property
    def steering(self) -> set[str]:
        """The columns whose values are used, though not as features."""
        named = filter(None, [self.target, self.time_column, self.weight])
        return {*named, *(condition.column for condition in self.conditions)}


def _named_target(names: Sequence[str], given: str | None, exclude: list[str]) -> str | None:
    """The target, if names alone settle it."""
    if given is not None:
        return require_name(given, names, "target")
    priced = [name for name in names if "price" in name_key(name)]
    if len(priced) == 1:
        return priced[0]
    return find_name("price", [name for name in priced if name not in exclude])


def _refuse_overlap(first: Sequence[str | None], second: Sequence[str], where: str) -> None:
    if both := [name for name in second if name in set(first)]:
        raise InvalidInputError("conflicting_options", f"'{both[0]}' is in {where}. Choose one.")
