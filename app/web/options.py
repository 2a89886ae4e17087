"""The folded options of the training form, made from `TrainOptions`."""

import re
from typing import Any, NamedTuple

from app.web.wording import setting
from pricefit.options.reading import ReadOptions
from pricefit.options.training import TrainOptions

WITH_OWN_CONTROLS = {"target", "features", "exclude", "auto"}


class Option(NamedTuple):
    """It starts empty, because even its default value, if sent, would bind `auto`."""

    name: str
    about: str
    default: str
    choices: list[str]
    reads_file: bool


def folded_options() -> list[Option]:
    return [
        Option(
            name=name,
            about=re.sub("`(.*?)`", r"“\1”", schema["description"]),
            default=setting(schema.get("default")),
            choices=_choices(schema),
            reads_file=name in ReadOptions.model_fields,
        )
        for name, schema in TrainOptions.model_json_schema()["properties"].items()
        if name not in WITH_OWN_CONTROLS
    ]


def _choices(schema: dict[str, Any]) -> list[str]:
    """Every value that the option takes, if they can be listed."""
    kind, *others = (each for each in schema.get("anyOf", [schema]) if each.get("type") != "null")
    if others:
        return []
    return ["true", "false"] if kind.get("type") == "boolean" else kind.get("enum", [])
