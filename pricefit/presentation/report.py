"""A model's report: one HTML file for a reviewer, with nothing to fetch and no script."""

import shlex
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl
from jinja2 import Template

from pricefit import __version__
from pricefit.model.evaluation.groups import Group, groups_by
from pricefit.model.evaluation.sales import feature_columns, kept_sales
from pricefit.model.model import Model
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
USUAL_GROUPINGS = 3
MOST_GROUPS = 100
# A smaller group's figures are mostly chance.
FEWEST_ROWS = 5


class Grouping(NamedTuple):
    by: str
    groups: list[Group]
    unlisted: int


def report(model: Model, by: Sequence[str] = ()) -> str:
    """`by` are the features to group the ratio study by. Default: some of the strongest."""
    summary, periods = model.summary, model.plots.index
    pictures = effects.pictures(model)
    return _template().render(
        summary=summary,
        line=model.line,
        unit=model.line.target_format.unit,
        accuracy=accuracy.plots(model),
        groupings=_groupings(model, by),
        ranking=effects.ranking(model),
        effects=pictures[:MOST_EFFECTS],
        periods=periods,
        index=index.plot(periods) if len(periods) > 1 else None,
        terms=None if summary.auto and summary.auto.chosen else leading_terms(model),
        most_terms=MOST_TERMS,
        command=_command(summary),
    )


def _groupings(model: Model, by: Sequence[str]) -> list[Grouping]:
    """The ratio study of the kept sales' held-out estimates."""
    if not (by or model.sales):
        return []
    sales, columns = kept_sales(model), feature_columns(model)
    held = np.isfinite(sales.estimates)

    def grouping(name: str) -> Grouping:
        column, listed, unlisted = columns[name].filter(held), np.ones(held.sum(), bool), 0
        if column.dtype == pl.String:
            counts = column.fill_null("").alias("level").value_counts().sort("level")
            large = counts.filter(pl.col("count") >= FEWEST_ROWS)
            large = large.sort("count", descending=True, maintain_order=True).head(MOST_GROUPS)
            listed = column.fill_null("").is_in(large["level"].implode()).to_numpy()
            unlisted = len(counts) - len(large)
        prices, estimates = sales.prices[held][listed], sales.estimates[held][listed]
        return Grouping(name, groups_by(column.filter(listed), prices, estimates), unlisted)

    if by:
        return list(map(grouping, dict.fromkeys(require_names(by, list(columns), "by"))))
    strongest = (grouping(x.feature) for x in model.effects if x.feature in columns)
    return list(islice((each for each in strongest if len(each.groups) > 1), USUAL_GROUPINGS))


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
