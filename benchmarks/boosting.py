"""The accuracy to beat: LightGBM on log price, its rounds chosen by five-fold early stopping."""

import lightgbm
import numpy as np
import polars as pl

PARAMETERS = {
    "objective": "regression",
    "num_leaves": 31,
    "learning_rate": 0.03,
    "feature_fraction": 0.6,
    "seed": 0,
    "verbose": -1,
}


def as_numbers(table):
    """The table as LightGBM takes it, and which of its columns are categories."""
    columns, categories = [], []
    for column in table:
        if column.dtype == pl.String:
            dates = column.str.to_date("%Y%m%dT%H%M%S", strict=False)
            if dates.has_nulls():
                categories.append(len(columns))
                # Where nearly every text is different, its first two words are what recurs.
                if column.n_unique() > len(column) / 10:
                    column = column.str.split(" ").list.head(2).list.join(" ")
                column = column.rank("dense")
            else:
                column = dates
        columns.append(column.to_physical().cast(pl.Float64).to_numpy())
    return np.column_stack(columns), categories


def boosted_prices(table, target, held_out):
    """Train on the other rows, and price those that are `held_out`."""
    x, categories = as_numbers(table.drop(target))
    prices = table[target].to_numpy()
    data = lightgbm.Dataset(
        x[~held_out], np.log(prices[~held_out]), categorical_feature=categories, free_raw_data=False
    )
    stop = lightgbm.early_stopping(100, verbose=False)
    curve = lightgbm.cv(PARAMETERS, data, 10_000, nfold=5, stratified=False, callbacks=[stop])
    booster = lightgbm.train(PARAMETERS, data, len(curve["valid l2-mean"]))
    return np.exp(booster.predict(x[held_out]))
