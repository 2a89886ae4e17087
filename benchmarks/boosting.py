"""The accuracy to beat: gradient boosting on the log price."""

from functools import partial

import catboost
import lightgbm
import numpy as np
import polars as pl

LIGHTGBM = {
    "num_leaves": 31,
    "learning_rate": 0.03,
    "feature_fraction": 0.6,
    "seed": 0,
    "verbose": -1,
}
DATES = ["%Y%m%dT%H%M%S", "%d/%m/%Y", "%Y-%m-%d"]


def prepared(table):
    """As an analyst would: numbers out of `45,000 km`, dates as days, and a name's first words."""
    columns = []
    for column in table:
        column = column.str.strip_chars().replace(["", "NA"], None)
        figures = column.str.replace_all(",", "").str.extract(
            r"^\W*?(-?\d*\.?\d+(?:e[-+]?\d+)?)\D*$"
        )
        readings = [column.str.to_date(each, strict=False).to_physical() for each in DATES]
        readings.append(figures.cast(float))
        if numbers := [each for each in readings if each.count() >= 0.9 * column.count()]:
            columns.append(numbers[0].cast(float))
            continue
        columns.append(column)
        if column.n_unique() > 20 and column.str.contains(" ").mean() > 1 / 3:
            words = column.str.split(" ").list
            columns += [words.head(n).list.join(" ").alias(f"{column.name} {n}") for n in (1, 2)]
    frame = pl.DataFrame(columns).with_columns(pl.col(pl.String).fill_null("").cast(pl.Categorical))
    return frame.rename({name: f"x{at}" for at, name in enumerate(frame.columns)}).to_pandas()


def fit_lightgbm(x, y, **objective):
    """Its rounds are chosen by five-fold early stopping."""
    data, stop = (
        lightgbm.Dataset(x, y, free_raw_data=False),
        lightgbm.early_stopping(100, verbose=False),
    )
    curves = lightgbm.cv(
        LIGHTGBM | objective, data, 10_000, nfold=5, stratified=False, callbacks=[stop]
    )
    return lightgbm.train(LIGHTGBM | objective, data, len(next(iter(curves.values()))))


def fit_catboost(x, y):
    model = catboost.CatBoostRegressor(verbose=False, allow_writing_files=False)
    return model.fit(x, y, cat_features=list(x.select_dtypes("category")))


BOOSTERS = {
    "LightGBM": partial(fit_lightgbm, objective="regression"),
    "with Huber": partial(fit_lightgbm, objective="huber", alpha=0.1),
    "CatBoost": fit_catboost,
}


def conformal_quantiles(x, y, unseen, level):
    """Two quantile fits, moved by their misses on a quarter of the rows (Romano and others)."""
    held = np.random.default_rng(0).random(len(y)) < 0.25
    lower, upper = (
        fit_lightgbm(
            x[~held], y[~held], objective="quantile", alpha=share, learning_rate=0.1
        ).predict
        for share in ((1 - level) / 2, (1 + level) / 2)
    )
    misses = np.maximum(lower(x[held]) - y[held], y[held] - upper(x[held]))
    move = np.quantile(misses, level * (1 + 1 / held.sum()), method="higher")
    return lower(unseen) - move, upper(unseen) + move
