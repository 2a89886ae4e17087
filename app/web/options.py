"""The folded options of the training form, made from `TrainOptions`."""

import re
from typing import NamedTuple

from app.api.openapi import form_fields
from pricefit.options.reading import ReadOptions
from pricefit.options.training import TrainOptions
from pricefit.presentation.wording import setting

WITH_OWN_CONTROLS = {"target", "features", "exclude", "auto"}
CHOICES = {"boolean": ["true", "false"]}


class Option(NamedTuple):
    """Its field starts empty, because `auto` must obey any value sent, even the default."""

    name: str
    about: str
    default: str
    choices: list[str]
    reads_file: bool


def folded_options() -> list[Option]:
    fields, schemas = TrainOptions.model_fields, form_fields(TrainOptions)
    return [
        Option(
            name=name,
            about=re.sub("`(.*?)`", r"“\1”", field.description or ""),
            default=setting(field.default),
            choices=schemas[name].get("enum") or CHOICES.get(schemas[name]["type"], []),
            reads_file=name in ReadOptions.model_fields,
        )
        for name, field in fields.items()
        if name not in WITH_OWN_CONTROLS
    ]
