"""One pass over a table: each row's estimate beside its price."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import add
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from pydantic import Field

from pricefit.core.arrays import Floats, Mask
from pricefit.core.ratios import ratio_study
from pricefit.core.scores import Scores
from pricefit.errors import InvalidInputError, Notice, listing
from pricefit.features.inputs import Inputs
from pricefit.features.rows import Rows
from pricefit.model.evaluation.groups import Group, groups_by
from pricefit.model.evaluation.paired import Comparison, compare
from pricefit.model.files import read_for
from pricefit.model.predictor import NOTHING_KNOWN
from pricefit.model.summary import Errors, HeldOutErrors, RatioStudy
from pricefit.options.pricing import USUAL_LEVEL, EvaluationOptions, QuoteOptions
from pricefit.tables import (
    Chunk,
    Column,
    RawTable,
    Table,
    find_name,
    name_key,
    parse_conditions,
    require_names,
)

if TYPE_CHECKING:
    from pricefit.model.model import Model

# A median needs all its rows in memory, so past this many it is taken on a sample.
MEDIAN_ROWS = 2_000_000


class Evaluation(HeldOutErrors):
    """A model's errors on a file. As in training they are the line's own, even below zero."""

    model_id: str
    rows: int
    rows_skipped: int = Field(description="Rows with no readable price or no known feature.")
    rows_filtered: int = Field(description="Rows left out by `where`.")
    bias: float | None = Field(description="The mean of estimate − price.")
    coverage: float | None = Field(description="The fraction of prices inside their interval.")
    groups: list[Group] = Field(description="For each column in `by`.")
    against: Comparison | None
    warnings: list[Notice]


@np.errstate(over="ignore", invalid="ignore")
def evaluate(
    model: Model, raw: RawTable, options: EvaluationOptions, against: Model | None = None
) -> Evaluation:
    target = _target(model, raw, against)
    conditions = parse_conditions(options.where, raw.names)
    by = list(dict.fromkeys(require_names(options.by, raw.names, "by")))
    others = [*by, *(condition.column for condition in conditions)]
    table = read_for(model, raw, {target: model.line.target_format}, others)
    tests = [condition.test(table) for condition in conditions]
    wanted_rows = sum(_passing(tests, x).sum() for x in table.chunks()) if tests else table.rows
    # The other model reads the same cells, in the formats that it learned.
    its_table = against and read_for(against, raw, {target: against.line.target_format})
    its_chunks = its_table and its_table.chunks()

    scores, samples, excess, covered = [], [], 0.0, 0
    random = np.random.default_rng(0)
    for chunk in table.chunks():
        rows = model.parser.from_chunk(table, chunk).rows
        estimate, lower, upper = bounds_of(model, rows, options.interval_level)
        price = chunk.values[target]
        inside = (lower <= price) & (price <= upper)
        sample = {"inside": inside} | {f"by {name}": chunk.values[name] for name in by}
        if against and its_table and its_chunks:
            its_rows = against.parser.from_chunk(its_table, next(its_chunks)).rows
            sample["other"] = bounds_of(against, its_rows)[0]
        usable = np.flatnonzero(np.isfinite(price) & np.isfinite(estimate) & _passing(tests, chunk))
        if len(usable):
            sampled = random.random(len(usable)) < MEDIAN_ROWS / wanted_rows
            scores.append(Scores.of(price[usable], estimate[usable], sampled))
            samples.append({key: values[usable[sampled]] for key, values in sample.items()})
            excess += float((estimate - price)[usable].sum())
            covered += int(inside[usable].sum())
            has_intervals = bool(np.isfinite(upper).any())
    if not scores:
        row = "row that meets where=" if tests else "row"
        raise InvalidInputError("no_rows", f"No {row} has both a '{target}' and a known feature.")

    total = reduce(add, scores)
    prices, estimates = total.sample()
    kept = {key: np.concatenate([each[key] for each in samples]) for key in samples[0]}
    columns = [_as_series(table.columns[name], kept[f"by {name}"]) for name in by]
    coverage = kept["inside"] if has_intervals else None
    study, count = ratio_study(prices, estimates), total.prices.rows
    return Evaluation(
        **dict(Errors.of(total.figures(centred=model.line.fit_intercept))),
        ratio_study=RatioStudy.model_validate(study) if study else None,
        model_id=model.summary.id,
        rows=count,
        rows_skipped=wanted_rows - count,
        rows_filtered=table.rows - wanted_rows,
        bias=excess / count if np.isfinite(excess) else None,
        coverage=covered / count if has_intervals else None,
        groups=[x for column in columns for x in groups_by(column, prices, estimates, coverage)],
        against=against and compare(prices, estimates, kept["other"], against.summary.id),
        warnings=_reading_notices(model, table),
    )


def bounds_of(model: Model, rows: Rows, level: float = USUAL_LEVEL) -> Floats:
    """Estimates, lower ends and upper ends (3 × rows); NaN for a row with no known feature."""
    # As in training, a cell that cannot be read is a blank.
    prices = model.predictor.price(Inputs(rows), QuoteOptions(interval_level=level))
    unknown = [row for row, why in prices.refusals.items() if why.code == NOTHING_KNOWN]
    prices.bounds[:, unknown] = np.nan
    return prices.bounds


def _target(model: Model, raw: RawTable, against: Model | None) -> str:
    name = model.summary.target
    if against and name_key(against.summary.target) != name_key(name):
        detail = (
            f"This model predicts '{name}', and the one in against= '{against.summary.target}'."
        )
        raise InvalidInputError("different_targets", detail)
    if (target := find_name(name, raw.names)) is None:
        detail = f"The file needs the known prices, in a column '{name}'."
        raise InvalidInputError("no_target", f"{detail} It has: {listing(raw.names)}.")
    return target


def _passing(tests: Sequence[Callable[[Chunk], Mask]], chunk: Chunk) -> Mask:
    passing = np.ones(len(chunk.row_numbers), bool)
    for test in tests:
        passing &= test(chunk)
    return passing


def _as_series(column: Column, values: Floats) -> pl.Series:
    if column.format.type == "category":
        return pl.Series(column.name, [*column.labels, None], pl.String).gather(values)
    numbers = pl.Series(column.name, values, nan_to_null=True)
    return numbers.cast(pl.Int32).cast(pl.Date) if column.format.type == "date" else numbers


def _reading_notices(model: Model, table: Table) -> list[Notice]:
    notices = table.notices + [each for column in table.columns.values() for each in column.notices]
    present, needed = set(model.parser.match(table.columns).values()), model.line.needed
    features = enumerate(model.line.design.features)
    if absent := [each.name for at, each in features if needed[at] and at not in present]:
        notices.append(Notice("features_left_out", f"The file has no column {listing(absent)}."))
    return notices
