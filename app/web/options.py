"""The folded options of the training form, and the values that retraining starts from."""

import re
from typing import NamedTuple, TypedDict

from app.api.openapi import form_fields
from pricefit.model.model import Model
from pricefit.model.summary import Reason
from pricefit.options.inheriting import essential_options
from pricefit.options.reading import ReadOptions
from pricefit.options.training import TrainOptions
from pricefit.presentation import wording

WITH_OWN_CONTROLS = {"target", "features", "exclude", "auto", "increasing", "decreasing", "like"}
CHOICES = {"boolean": ["true", "false"]}
# Its values hold commas and are not split at them.
ONE_TO_A_LINE = {"order"}


class Option(NamedTuple):
    """Its field starts empty, because `auto` must obey any value sent, even the default."""

    name: str
    about: str
    default: str
    choices: list[str]
    reads_file: bool
    has_lines: bool


class Preset(TypedDict):
    name: str
    options: dict[str, list[str]]
    ticks: dict[str, bool]


def folded_options() -> list[Option]:
    fields, schemas = TrainOptions.model_fields, form_fields(TrainOptions)
    return [
        Option(
            name=name,
            about=re.sub("`(.*?)`", r"“\1”", field.description or ""),
            default=wording.setting(field.default),
            choices=schemas[name].get("enum") or CHOICES.get(schemas[name]["type"], []),
            reads_file=name in ReadOptions.model_fields,
            has_lines=name in ONE_TO_A_LINE,
        )
        for name, field in fields.items()
        if name not in WITH_OWN_CONTROLS
    ]


def preset(model: Model) -> Preset:
    """What `like` would inherit, spelt out so that the form shows it and can change it."""
    summary, numeric = model.summary, model.line.design.numeric
    options = essential_options(summary.options) | {
        "increasing": [each.name for each in numeric if each.direction > 0],
        "decreasing": [each.name for each in numeric if each.direction < 0],
    }
    by_choice = (Reason.EXCLUDED, Reason.NOT_CHOSEN)
    ticks = {each.name: False for each in summary.dropped if each.reason in by_choice}
    if "features" in options:
        ticks |= {each.name: True for each in summary.features}
    return Preset(
        name=wording.name(summary),
        options={
            name: list(map(_text, value if isinstance(value, list) else [value]))
            for name, value in options.items()
            if name not in ("features", "exclude")
        },
        ticks=ticks,
    )


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
