"""A model's kept sales as a table, each beside its held-out estimate."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from pricefit.core.arrays import Floats
from pricefit.errors import InvalidInputError
from pricefit.model.automatic.sales import Sales
from pricefit.tables import unique_names, words_in

if TYPE_CHECKING:
    from pricefit.model.model import Model


def kept_sales(model: Model) -> Sales:
    if not model.sales:
        detail = "This model keeps no sales. Train one with keep_sales=true."
        raise InvalidInputError("no_sales", detail)
    return model.sales


def feature_columns(model: Model) -> dict[str, pl.Series]:
    sales, design = kept_sales(model), model.line.design
    columns = []
    for feature, values in zip(design.numeric, sales.numeric.reshape(-1, len(sales)), strict=True):
        column = _numbers(values)
        columns.append(column.cast(pl.Int32).cast(pl.Date) if feature.type == "date" else column)
    for levels, codes in zip(sales.levels, sales.codes.reshape(-1, len(sales)), strict=True):
        columns.append(pl.Series([each or None for each in levels], dtype=pl.String).gather(codes))
    return {name: each.alias(name) for name, each in zip(design.position, columns, strict=True)}


@np.errstate(all="ignore")
def sales_table(model: Model) -> pl.DataFrame:
    """A feature that has the name of one of our columns is numbered: ratio becomes ratio_2."""
    sales, features = kept_sales(model), feature_columns(model)
    labels = [each or None for each in sales.labels] or [None] * len(sales)
    first = {"row": pl.Series(sales.row_numbers), "label": pl.Series(labels, dtype=pl.String)}
    estimates = {"estimate": sales.estimates, "ratio": sales.estimates / sales.prices}
    last = {
        name: pl.Series(np.where(np.isfinite(x), x, np.nan), nan_to_null=True)
        for name, x in estimates.items()
    }
    numeric = sales.numeric.reshape(-1, len(sales))
    for number, values in zip(model.line.design.numbers, numeric, strict=False):
        if number.word_terms:
            words = pl.Series(words_in(values, number.format.words), dtype=pl.String)
            features[number.name] = features[number.name].cast(pl.String).fill_null(words)
    own = {each.name: features[each.name] for each in model.line.features}
    own[model.summary.target] = _numbers(sales.prices)
    names = unique_names(list(own), first | last)
    return pl.DataFrame(first | dict(zip(names, own.values(), strict=True)) | last)


def _numbers(values: Floats) -> pl.Series:
    """Whole numbers as integers, so that a year is not written 1995.0."""
    column, known = pl.Series(values, nan_to_null=True), values[~np.isnan(values)]
    is_whole = ((known % 1 == 0) & (np.abs(known) < 2**53)).all()
    return column.cast(pl.Int64) if is_whole else column
