"""Columns that give the price away: another currency, a total, a price per square metre."""

from collections.abc import Iterator

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.core.moments import Moments
from pricefit.core.rank import find_basis
from pricefit.errors import Notice, listing
from pricefit.features.design import Design
from pricefit.training.data.batch import Batch

# Real prices are never this predictable.
UNEXPLAINED = 1e-3
MOST_CULPRITS = 6
MOST_SUSPECTS = 60
ROWS_PER_SUSPECT = 5
SAMPLE_ROWS = 4000


def leaks(design: Design, sample: Batch, target: str) -> Iterator[Notice]:
    if len(design.features) < 2 or not design.numbers:
        return
    rows = np.argsort(sample.hashes)[:SAMPLE_ROWS]
    columns = np.vstack([sample.rows.numeric[: len(design.numbers), rows], sample.prices[rows]])
    # Sums show among the values, products among their logarithms.
    culprits = _culprits(columns) or _culprits(np.log(np.where(columns > 0, columns, np.nan)))
    if not culprits:
        return
    names = [design.numbers[at].name for at in culprits]
    who = f"'{names[0]}' gives" if len(names) == 1 else f"Together, {listing(names)} give"
    yield Notice(
        "target_leak",
        f"{who} '{target}' away almost exactly. A column that is worked out from the "
        f"price is not known before a sale: leave it out, as in exclude={names[0]}.",
    )


def _culprits(columns: Floats) -> list[int]:
    """A few columns that explain the last one, the closest to it first; none if there are none."""
    missing = np.isnan(columns)
    suspects = np.flatnonzero(missing[:-1].mean(axis=1) < 0.25)
    complete = columns[np.append(suspects, -1)][:, ~missing[np.append(suspects, -1)].any(axis=0)]
    if not suspects.size or complete.shape[1] < 2 * ROWS_PER_SUSPECT:
        return []
    centred = complete - complete.mean(axis=1, keepdims=True)
    closeness = np.abs(centred[:-1] @ centred[-1]) / (np.linalg.norm(centred[:-1], axis=1) + 1e-300)
    most = min(MOST_SUSPECTS, complete.shape[1] // ROWS_PER_SUSPECT)
    closest = np.argsort(-closeness, kind="stable")[:most]
    correlation = Moments.of_columns(complete[np.append(closest, -1)]).correlation()

    # Starting from all of them finds a total, which says little until its other parts are known.
    chosen = np.flatnonzero(find_basis(correlation[:-1, :-1]).kept)
    culprits: list[int] = []
    while chosen.size:
        inverse = np.linalg.inv(correlation[np.ix_(chosen, chosen)])
        weights = inverse @ correlation[chosen, -1]
        if 1 - weights @ correlation[chosen, -1] > UNEXPLAINED:
            break
        culprits = suspects[closest[chosen[np.argsort(-np.abs(weights))]]].tolist()
        chosen = np.delete(chosen, np.argmin(weights**2 / inverse.diagonal()))
    return culprits if len(culprits) <= MOST_CULPRITS else []
