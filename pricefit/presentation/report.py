"""A model's report: one HTML file for a reviewer, with nothing to fetch and no script."""

import shlex
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
import polars as pl
from jinja2 import Template

from pricefit import __version__
from pricefit.core.arrays import Mask
from pricefit.model.evaluation.groups import Group, groups_by
from pricefit.model.evaluation.sales import feature_columns, kept_sales
from pricefit.model.model import Model
from pricefit.model.redaction import RedactedModel
from pricefit.model.summary import Summary
from pricefit.options.inheriting import essential_options
from pricefit.presentation.charts import accuracy, effects, index
from pricefit.presentation.templating import environment
from pricefit.presentation.terms import leading_terms
from pricefit.tables import require_names

POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
STYLES = ("colours.css", "charts.css", "report.css")
MOST_EFFECTS = 11
MOST_TERMS = 30
MOST_GROUPS = 100
# A smaller group's figures are mostly chance.
FEWEST_ROWS = 5


class Grouping(NamedTuple):
    by: str
    groups: list[Group]
    unlisted: int


def report(model: Model, by: Sequence[str] = ()) -> str:
    """`by` are the features to group the ratio study by. Default: each type's strongest."""
    summary, periods = model.summary, model.plots.index
    pictures = effects.pictures(model)
    return _template().render(
        summary=summary,
        line=model.line,
        unit=model.line.target_format.unit,
        accuracy=accuracy.plots(model),
        groupings=groupings(model, by),
        ranking=effects.ranking(model),
        effects=pictures[:MOST_EFFECTS],
        periods=periods,
        index=index.plot(periods) if len(periods) > 1 else None,
        terms=None if summary.auto and summary.auto.chosen else leading_terms(model),
        most_terms=MOST_TERMS,
        is_redacted=isinstance(model, RedactedModel),
        command=_command(summary),
    )


def groupings(model: Model, by: Sequence[str]) -> list[Grouping]:
    """The ratio study of the kept sales' held-out estimates."""
    if not (by or model.sales):
        return []
    sales, columns = kept_sales(model), feature_columns(model)
    held = np.isfinite(sales.estimates)

    def grouping(name: str) -> Grouping:
        column = columns[name].filter(held)
        listed, unlisted = _commonest(column)
        prices, estimates = sales.prices[held][listed], sales.estimates[held][listed]
        groups = groups_by(column.filter(listed), prices, estimates)
        large = [each for each in groups if each.rows >= FEWEST_ROWS]
        return Grouping(name, large, unlisted + len(groups) - len(large))

    if by:
        return list(map(grouping, dict.fromkeys(require_names(by, list(columns), "by"))))
    strongest = {each.type: each.feature for each in reversed(model.effects)}
    usual = [strongest[kind] for kind in ("number", "date", "category") if kind in strongest]
    return [each for each in map(grouping, usual) if each.groups]


def _commonest(column: pl.Series) -> tuple[Mask, int]:
    """The rows of a category's commonest levels, and the number of its other levels."""
    if column.dtype != pl.String:
        return np.ones(len(column), bool), 0
    _, levels, counts = np.unique(
        column.fill_null("").rank("dense"), return_inverse=True, return_counts=True
    )
    commonest = np.argsort(-counts, kind="stable")[:MOST_GROUPS]
    return np.isin(levels, commonest), len(counts) - len(commonest)


def _command(summary: Summary) -> list[str]:
    """The command that trains the model again, an argument to a line."""
    names = [f"./{name}" if name.startswith("-") else name for name in summary.source]
    lines = [shlex.join(["pricefit", "train", *(names or ["FILE"])])]
    for name, value in essential_options(summary.options).items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            lines.append(f"--{'' if value else 'no-'}{flag}")
        else:
            items = value if isinstance(value, list) else [value]
            lines += [f"--{flag} {shlex.quote(str(item))}" for item in items]
    return lines


@cache
def _template() -> Template:
    folder = files("pricefit.presentation") / "static"
    style = "\n".join((folder / name).read_text(encoding="utf-8") for name in STYLES)
    constants = {"style": style, "policy": POLICY, "version": __version__}
    return environment().get_template("report/page.html", globals=constants)
