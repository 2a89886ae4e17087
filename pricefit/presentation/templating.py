"""Templates in which everything is escaped."""

from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from pricefit.errors import counted
from pricefit.presentation import figures, wording

FILTERS: dict[str, Any] = {
    "amount": figures.amount,
    "cell": figures.cell,
    "counted": counted,
    "fixed": figures.fixed,
    "number": figures.number,
    "p_value": figures.p_value,
    "percent": figures.percent,
    "roughly": figures.roughly,
    "rounded": figures.rounded,
    "signed": figures.signed,
    "in_words": wording.in_words,
    "method": wording.method,
    "model_name": wording.name,
    "model_title": wording.title,
    "constraints": wording.constraints,
    "reason": wording.reason,
    "part": wording.part,
    "setting": wording.setting,
}


def environment(*packages: str) -> Environment:
    """For the templates of these packages, and the shared ones."""
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(each) for each in (*packages, "pricefit.presentation")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= FILTERS
    return templates
