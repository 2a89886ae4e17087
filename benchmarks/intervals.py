"""The default model's 90% intervals on held-out rows, beside conformalised quantile boosting."""

import numpy as np
import polars as pl

import pricefit
from benchmarks.boosting import conformal_quantiles, prepared
from benchmarks.harness import geometric_mean, heading, row
from benchmarks.tables import DEVELOPMENT

LEVEL = 0.9
GROUP_ROWS = 150
# Columns whose first words are held out whole.
KINDS = {"kc_house_data": "zipcode", "ames_kaggle_train": "Neighborhood"}
KINDS |= {"used_cars_india": "Name", "uk_used_audi": "model", "used_cars_us": "brand"}


def interval_score(lower, upper, y):
    """The width, plus a penalty for each miss (Gneiting and Raftery). Lower is better."""
    misses = np.maximum(lower - y, 0) + np.maximum(y - upper, 0)
    return np.mean(upper - lower + 2 / (1 - LEVEL) * misses)


def bounds(model, rows):
    return np.log(model.predict(rows)["prediction", "lower", "upper"].to_numpy().T)


def holds(model, rows, y):
    _, lower, upper = bounds(model, rows)
    return (lower <= y) & (y <= upper)


def worst_group(x, hits):
    """Of each level, and of the top and bottom tenth of each number."""
    groups = [
        x[name] == level for name in x.select_dtypes("category") for level in x[name].unique()
    ]
    for _, numbers in x.select_dtypes("number").items():
        groups += [numbers <= numbers.quantile(0.1), numbers >= numbers.quantile(0.9)]
    return min(hits[group].mean() for group in groups if group.sum() >= GROUP_ROWS)


def with_blanks(rows, share=0.15):
    random = np.random.default_rng(0)
    return rows.select(
        pl.when(pl.Series(random.random(len(rows)) > share)).then(name) for name in rows.columns
    )


def kinds_held_out(table, column):
    rows = pl.concat(table.split()[:2])
    kinds = rows[column].str.strip_chars().str.split(" ").list.first().rank("dense").to_numpy()
    hits = []
    for held in (kinds % 3 == fold for fold in range(3)):
        model = pricefit.train(rows.filter(~held), table.target)
        hits += [*holds(model, rows.filter(held), np.log(table.prices(rows.filter(held))))]
    return f"{np.mean(hits):.1%}"


def run(_, peer=conformal_quantiles):
    heading(
        "table", "holds", "in the worst group", "with 15% blanks", "with whole kinds held out",
        "interval score", "quantile boosting's",
    )  # fmt: skip
    scores = []
    for table in DEVELOPMENT:
        seen, unseen, prices = table.split()
        model, y = pricefit.train(seen, table.target), np.log(prices)
        x = prepared(pl.concat([seen, unseen]).drop(table.target))
        estimates, *ours = bounds(model, unseen := unseen.drop(table.target))
        theirs = peer(x[: len(seen)], np.log(table.prices(seen)), x[len(seen) :], LEVEL)
        scores.append([interval_score(*ours, y), interval_score(*theirs, y)])
        hits = holds(model, unseen, y)
        shares = hits.mean(), worst_group(x[len(seen) :].assign(estimate=estimates), hits)
        row(
            table.title,
            *(f"{share:.1%}" for share in (*shares, holds(model, with_blanks(unseen), y).mean())),
            kinds_held_out(table, KINDS[table.title]) if table.title in KINDS else "",
            *(f"{score:.3f}" for score in scores[-1]),
        )
    print("\nGeometric means of the scores: {:.3f} against {:.3f}.".format(*geometric_mean(scores)))
