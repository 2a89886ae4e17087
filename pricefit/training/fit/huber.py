"""Huber's loss: squared for errors up to δ and linear beyond, so a wild price pulls no harder
than a merely bad one.

Its optimum is the least-squares fit to *winsorised* prices: each moved to within δ of the line.
Winsorising and refitting in turn converges to it. Only the target's column of the moments
changes, so one factorisation serves every round, and one pass serves the line and all its
folds, each with its own δ from its own rows.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from pricefit.core.arrays import Floats, Mask
from pricefit.core.fitting import Method, refitter
from pricefit.core.matrix import Matrix
from pricefit.core.moments import Moments
from pricefit.training.data.batch import Batch
from pricefit.training.fit.folds import Folds, Groups
from pricefit.training.fit.regression import Regression

# δ in standard deviations of the errors: 95% as efficient as least squares if they are normal.
USUAL_THRESHOLD = 1.345
MEDIAN_OF_NORMAL_SIZES = 0.6744897501960817
MOST_ROUNDS = 200
SCALE_ROWS = 10_000
WINSORISING_ROWS = 2000


@dataclass(frozen=True)
class Huber:
    """Rounds end once no line moves by more than `precision`·δ."""

    threshold: float = USUAL_THRESHOLD
    precision: float = 1e-7


class Refit(NamedTuple):
    """Some rows' total weight and terms' means; and theta for a target's mean and products."""

    weight: float
    mean: Floats
    solve: Callable[[float, Floats], Floats]

    @classmethod
    def of(cls, moments: Moments, method: Method) -> Refit:
        return cls(moments.weight, moments.mean[:-1], refitter(moments, method))


@dataclass(frozen=True)
class RobustFit:
    """`moments` have the winsorised prices as their target; their cost lacks only `excess`."""

    theta: Floats
    moments: Callable[[], Moments]
    excess: float
    converged: bool


@dataclass(frozen=True)
class Round:
    """By line: Σy, Σy² and Σ(|error| − δ)₊ for winsorised y; Σxy; the sizes of sampled errors."""

    sums: Floats
    products: Floats
    largest: Floats
    sizes: tuple[Floats, ...]

    def __add__(self, other: Round) -> Round:
        largest = np.maximum(self.largest, other.largest)
        products = self.products + other.products
        return Round(self.sums + other.sums, products, largest, self.sizes + other.sizes)


def fit_robustly(
    regression: Regression,
    folds: Folds,
    refits: dict[Groups, Refit],
    huber: Huber,
    start: Floats | None = None,
) -> dict[Groups, RobustFit]:
    """Huber's fit to each set of groups. Of the folds' moments, only the terms' are used.

    `start` has a theta for each, which no wild price may have bent.
    """
    seen = list(refits.values())
    counts = np.array([each.weight for each in seen])
    sees = np.array(
        [[group in groups for group in range(folds.groups[-1] + 1)] for groups in refits]
    )
    run_round = _round_pass(regression, sees)

    thetas: Floats = np.zeros((len(seen), 1 + len(seen[0].mean)))
    deltas = np.full(len(seen), np.inf)
    if start is not None:
        sample = regression.dataset.sample(WINSORISING_ROWS)
        typical = np.median(np.abs(regression.errors(sample, start[0]))) / MEDIAN_OF_NORMAL_SIZES
        thetas, deltas = start, np.full(len(seen), huber.threshold * typical)
    settled = np.zeros(len(seen), bool)
    for number in range(MOST_ROUNDS):
        found = run_round(thetas, deltas)
        means = found.sums[0] / counts
        crosses = found.products.T - np.array([each.mean for each in seen]) * found.sums[0, :, None]
        before, used = thetas, deltas
        thetas = np.array(
            [x.solve(*target) for x, *target in zip(seen, means, crosses, strict=True)]
        )
        if not number and start is None:
            continue
        # δ halves each round until it reaches its size. A round moves the line by at most δ, so
        # starting small would take many rounds where a wild price has dragged the line far off.
        typical = np.nanmedian(np.hstack(found.sizes), axis=1) / MEDIAN_OF_NORMAL_SIZES
        least = 1e-9 * np.abs(means)
        halved = np.minimum(deltas, found.largest) / 2
        deltas = np.fmax(huber.threshold * np.maximum(typical, least), halved)
        moved = _distance(folds.whole, thetas - before) + np.abs(deltas - used)
        settled = moved <= huber.precision * deltas + least / 1000
        if settled.all():
            break

    spreads = found.sums[1] - counts * means**2
    excesses = np.nan_to_num(used * found.sums[2] / counts)
    return {
        groups: RobustFit(
            thetas[at],
            partial(_with_target, folds, groups, means[at], crosses[at], spreads[at]),
            excesses[at],
            bool(settled[at]),
        )
        for at, groups in enumerate(refits)
    }


def robust_theta(regression: Regression, folds: Folds, method: Method, huber: Huber) -> Floats:
    """Roughly, and for all the rows only."""
    rough = replace(huber, precision=0.05)
    refits = {folds.groups: Refit.of(folds.whole, method)}
    return fit_robustly(regression, folds, refits, rough)[folds.groups].theta


def winsorise(regression: Regression, theta: Floats) -> Regression:
    """The same rows with prices far from the line pulled in, for choices made by squared error."""
    sample = regression.dataset.sample(WINSORISING_ROWS)
    limit = 3 * np.median(np.abs(regression.errors(sample, theta))) / MEDIAN_OF_NORMAL_SIZES

    def winsorised(batch: Batch) -> Batch:
        errors = regression.errors(batch, theta)
        target = regression.as_target(batch.prices) - errors + errors.clip(-limit, limit)
        return replace(batch, prices=regression.as_prices(target))

    return replace(regression, dataset=regression.dataset.map(winsorised))


def _with_target(
    folds: Folds, groups: Groups, mean: float, products: Floats, spread: float
) -> Moments:
    moments = folds.whole if groups == folds.groups else folds.merged(groups)
    return moments.with_target(mean, products, spread)


def _round_pass(regression: Regression, sees: Mask) -> Callable[[Floats, Floats], Round]:
    """A pass over the rows. `sees` (lines × groups) says which rows each line is fitted to."""
    picks = regression.dataset.sampler(SCALE_ROWS)

    def run_round(thetas: Floats, deltas: Floats) -> Round:
        def summarise(batch: Batch) -> Round:
            runs = regression.runs(batch)
            return reduce(
                add,
                (
                    of_run(batch.take(at) if at else batch, regression.matrix(batch, at))
                    for at in runs
                ),
            )

        def of_run(batch: Batch, matrix: Matrix) -> Round:
            is_seen = sees.take(batch.groups, axis=1)
            fitted = np.add(matrix.times(thetas[:, 1:].T).T, thetas[:, :1], order="C")
            errors = regression.as_target(batch.prices) - fitted
            winsorised = (fitted + errors.clip(-deltas[:, None], deltas[:, None])) * is_seen
            sizes = np.abs(errors) * is_seen
            beyond = batch.weighted(np.maximum(sizes - deltas[:, None], 0))
            weighted, sampled = batch.weighted(winsorised), picks(batch)
            return Round(
                np.array(
                    [weighted.sum(axis=1), np.vecdot(weighted, winsorised), beyond.sum(axis=1)]
                ),
                matrix.transposed_times(weighted.T),
                sizes.max(axis=1),
                (np.where(is_seen[:, sampled], sizes[:, sampled], np.nan),),
            )

        return regression.dataset.total(summarise)

    return run_round


def _distance(moments: Moments, changes: Floats) -> Floats:
    """How far each change of theta moves the estimates: the root mean square over the rows."""
    weights, terms = changes[:, 1:], moments.without_target()
    spread = np.vecdot(terms.times(weights), weights).clip(0) / terms.weight
    return np.sqrt(spread + (changes[:, 0] + weights @ terms.mean) ** 2)
