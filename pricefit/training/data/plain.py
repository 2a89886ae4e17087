"""The design of the plain line: each usable column as a feature, with powers and levels."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil, log2

import numpy as np

from pricefit.core.arrays import Ints
from pricefit.errors import InvalidInputError, listing
from pricefit.features.columns import Category, Date, Feature, Number, usual_range
from pricefit.features.design import Design
from pricefit.features.terms.blanks import Blanks
from pricefit.features.terms.levels import Levels
from pricefit.features.terms.powers import Powers
from pricefit.features.terms.steps import Steps
from pricefit.model.summary import Dropped
from pricefit.tables import Column, NumberFormat, level_key
from pricefit.training.config import FitConfig
from pricefit.training.data.batch import Batch
from pricefit.training.data.dataset import Dataset
from pricefit.training.data.placeholders import set_aside
from pricefit.training.data.statistics import ColumnStatistics, column_statistics

# Squares of terms and prices, summed over the rows, must stay within floating point.
LARGEST = 1e100


def min_level_rows(dataset: Dataset, config: FitConfig) -> int:
    return config.min_level_rows or min(10, ceil(len(dataset) / 100))


def plain_design(dataset: Dataset, config: FitConfig) -> tuple[Design, list[Dropped], Batch]:
    """The design, the candidates that it has no use for, and a sample of the dataset's rows."""
    _check_prices(dataset, config)
    schema, fewest = dataset.schema, min_level_rows(dataset, config)
    statistics, sample = column_statistics(dataset)
    blanks = len(dataset) - statistics.filled
    # A plain line is least squares on the values as they are.
    placeholders, without, real = (
        set_aside(dataset, statistics, sample) if config.search else ({}, statistics, sample)
    )
    # Placeholders were set aside as blanks, but have terms of their own.
    statistics = replace(without, missing=statistics.missing)
    found: dict[str, Feature | str] = {}
    for at, column in enumerate(schema.numeric):
        feature = _numeric(dataset, statistics, at, int(blanks[at]), real, config)
        if at in placeholders and not isinstance(feature, str):
            feature = feature.model_copy(update={"placeholders": placeholders[at]})
        found[column.name] = feature
    for column, counts in zip(schema.categories, statistics.label_rows, strict=True):
        order = schema.constraints.orders.get(column.name, ())
        found[column.name] = schema.free_text.get(column.name) or _category(
            column, counts, fewest, order
        )
    first = next(
        (each for each in found.values() if isinstance(each, Category) and not each.ordered), None
    )
    if first and not config.method.intercept:
        # With no intercept to carry it, the reference level would be priced from zero.
        found[first.name] = first.model_copy(update={"has_reference": False})
    features = [each for each in found.values() if not isinstance(each, str)]
    design = Design(features, [Powers(degree=config.degree), Blanks(), Steps(), Levels()])
    dropped = [Dropped(name=name, reason=x) for name, x in found.items() if isinstance(x, str)]
    _check_size(dataset, len(design.terms), dropped, config)
    return design, dropped, sample


def _numeric(
    dataset: Dataset,
    statistics: ColumnStatistics,
    at: int,
    blanks: int,
    sample: Batch,
    config: FitConfig,
) -> Number | Date | str:
    """The feature, or why there is none."""
    column = dataset.schema.numeric[at]
    lowest, highest = float(statistics.lowest[at]), float(statistics.highest[at])
    if blanks == len(dataset):
        return "empty"
    # Through the origin, a constant is the only intercept there is.
    if lowest == highest and not blanks and (config.method.intercept or not highest):
        return "constant"
    if max(-lowest, highest) > LARGEST ** (1 / config.degree):
        raise InvalidInputError(
            "value_too_large",
            f"'{column.name}' holds {max(lowest, highest, key=abs):.3g}, too large to fit at "
            f"degree {config.degree}. Rescale the column, or leave the row out with where=.",
        )
    mean = float(np.clip(statistics.total[at] / statistics.filled[at], lowest, highest))
    blanks, *words = statistics.missing[at].tolist()
    word_terms = [code for code, rows in enumerate(words, 1) if rows]
    return (Number if isinstance(column.format, NumberFormat) else Date).model_validate(
        {
            "name": column.name,
            "format": column.format,
            "mean": mean,
            "centre": _round_centre(mean, highest - lowest) if _may_centre(config) else 0.0,
            "direction": dataset.schema.constraints.directions.get(column.name, 0),
            "has_blanks": blanks > 0,
            "usual": usual_range(sample.rows.numeric[at], lowest, highest),
            "lowest": lowest,
            "highest": highest,
        }
        | ({"word_terms": word_terms} if word_terms else {})
    )


def _may_centre(config: FitConfig) -> bool:
    """Centring keeps powers apart, but changes what a penalty, a rate or a given theta means."""
    method = config.method
    given_theta = not isinstance(method.start, str)
    return method.intercept and not (config.penalised or method.learning_rate or given_theta)


def _round_centre(mean: float, width: float) -> float:
    """A value near the mean with few binary digits, so that subtracting it rounds nothing."""
    if width < np.finfo(float).tiny * 64:
        return mean
    step = 2.0 ** (ceil(log2(width)) - 6)
    return round(mean / step) * step


def _category(column: Column, counts: Ints, fewest: int, order: Sequence[str]) -> Category | str:
    labels = ["", *column.labels]
    seen = sorted(np.flatnonzero(counts), key=lambda at: (-counts[at], level_key(labels[at])))
    if len(seen) == 1:
        return "constant"
    if order:
        spelt = {level_key(labels[at]): labels[at] for at in seen}
        ordered = [spelt.pop(level_key(level), level) for level in order]
        levels = (*ordered, *sorted(spelt.values(), key=level_key))
        return Category(name=column.name, levels=levels, ordered=len(ordered))
    common = int(np.count_nonzero(counts >= fewest))
    if not common:
        return f"no level has min_level_rows={fewest} rows"
    # A pool of one is that level under another name.
    common += common == len(seen) - 1
    reference, *others = (labels[at] for at in seen[:common])
    return Category(
        name=column.name,
        levels=(reference, *sorted(others, key=level_key)),
        pooled=tuple(labels[at] for at in seen[common:]),
    )


def _check_prices(dataset: Dataset, config: FitConfig) -> None:
    counts, target = dataset.counts, dataset.schema.target.name
    if (largest := max(-counts.lowest, counts.highest)) > LARGEST:
        raise InvalidInputError(
            "value_too_large",
            f"'{target}' holds a value of size {largest:.3g}; the limit is {LARGEST:g}. "
            "Rescale the column, or leave the row out with where=.",
        )
    if config.log_target and counts.not_positive:
        raise InvalidInputError(
            "non_positive_target",
            f"log_target needs prices above zero, and {counts.not_positive:,} of "
            f"{counts.rows:,} are not. Leave them out with where={target}>0.",
        )


def _check_size(dataset: Dataset, terms: int, dropped: list[Dropped], config: FitConfig) -> None:
    if len(dataset) == 1 and not terms:
        raise InvalidInputError("too_few_rows", "One row cannot show a trend. Add more sales.")
    if not terms and not dataset.schema.free_text:
        reasons = [f"{each.name} ({each.reason})" for each in dataset.schema.dropped + dropped]
        detail = f"Not usable: {listing(reasons)}." if reasons else "There is only the target."
        raise InvalidInputError(
            "no_features",
            f"No column can be a feature. {detail} Add one, or insist with features=.",
        )
    needed = terms + config.method.intercept
    if needed > len(dataset) and not (
        config.penalised or (config.search and config.search.penalty)
    ):
        raise InvalidInputError(
            "too_few_rows",
            f"The model would have {needed:,} terms and there are only {len(dataset):,} rows. Add "
            "rows, choose fewer columns with features=, or use penalty=ridge.",
        )
