"""Train again as a model was trained."""

from collections.abc import Mapping
from typing import Any

from pricefit.options.training import LINE_OPTIONS, TrainOptions

# These say what becomes of one model, not how it is fitted.
NOT_INHERITED = {"alias", "name", "like", "promote"}


def essential_options(recorded: Mapping[str, Any]) -> dict[str, Any]:
    """Of a model's options, those that it takes to train it again."""
    options = dict(recorded)
    plain = options.get("auto") is False
    # 0.1.0, which had no `name`, recorded the search's choices as if they had been asked for.
    if not plain and "name" not in options:
        options |= dict.fromkeys([*LINE_OPTIONS, "min_level_rows"])
    if options.get("keep_sales") and not plain:  # it follows `auto` unless it is set
        options["keep_sales"] = None

    def matters(name: str, default: object) -> bool:
        if name in NOT_INHERITED or options.get(name) is None:
            return False
        # Setting one of the line's options binds the search, even at its default.
        return name == "auto" or options[name] != default or (name in LINE_OPTIONS and not plain)

    fields = TrainOptions.model_fields.items()
    return {name: options[name] for name, field in fields if matters(name, field.default)}


def inherit(options: TrainOptions, recorded: Mapping[str, Any]) -> TrainOptions:
    """The options, with a model's for those that were not set."""
    inherited = essential_options(recorded)
    if options.auto and not inherited.get("auto"):  # a plain line records its own default
        inherited["min_level_rows"] = None
    if "penalty" in options.given and options.penalty != inherited.get("penalty"):
        inherited |= {"alpha": None, "l1_ratio": None}
    return TrainOptions.of(**inherited | options.model_dump(exclude_unset=True, exclude={"like"}))
