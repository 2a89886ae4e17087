"""Huber's loss: squared for errors up to δ and linear beyond, so a wild price pulls no harder
than a merely bad one.

Its optimum is the least-squares fit to *pulled-in* prices: each moved to within δ of the line.
Pulling in and refitting in turn converges to it. Only the target's column of the moments
changes, so one factorisation serves every round, and one pass serves the line and all its
folds, each with its own δ from its own rows.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pricefit.core.arrays import Floats, Mask
from pricefit.core.fitting import Method, refitter
from pricefit.core.moments import Moments
from pricefit.training.blocks import Block
from pricefit.training.regression import Regression
from pricefit.training.validation import Folds, Groups

# δ in standard deviations of the errors: 95% as efficient as least squares if they are normal.
USUAL_THRESHOLD = 1.345
MEDIAN_OF_NORMAL_SIZES = 0.6744897501960817
MOST_ROUNDS = 200
SCALE_ROWS = 10_000
TAMING_ROWS = 2000


@dataclass(frozen=True)
class Huber:
    """Rounds end once no line moves by more than `precision`·δ."""

    threshold: float = USUAL_THRESHOLD
    precision: float = 1e-7


@dataclass(frozen=True)
class RobustFit:
    """`moments` have the pulled-in prices as their target; their cost lacks only `excess`."""

    theta: Floats
    moments: Callable[[], Moments]
    excess: float
    converged: bool


@dataclass(frozen=True)
class Round:
    """By line: Σy, Σy² and Σ(|error| − δ)₊ for pulled-in y; Σxy; the sizes of sampled errors."""

    sums: Floats
    products: Floats
    largest: Floats
    sizes: tuple[Floats, ...]

    def __add__(self, other: Round) -> Round:
        largest = np.maximum(self.largest, other.largest)
        products = self.products + other.products
        return Round(self.sums + other.sums, products, largest, self.sizes + other.sizes)


def fit_robustly(
    regression: Regression, folds: Folds, methods: dict[Groups, Method], huber: Huber
) -> dict[Groups, RobustFit]:
    """Huber's fit to each set of groups. Of the folds' moments, only the terms' are used."""
    seen = [folds.whole if groups == folds.groups else folds.merged(groups) for groups in methods]
    refits = list(map(refitter, seen, methods.values(), strict=False))
    counts = np.array([each.count for each in seen])
    sees = np.array(
        [[group in groups for group in range(folds.groups[-1] + 1)] for groups in methods]
    )
    measure = _measurer(regression, sees)

    thetas = np.zeros((len(seen), len(seen[0].mean)))
    deltas = np.full(len(seen), np.inf)
    settled = np.zeros(len(seen), bool)
    for number in range(MOST_ROUNDS):
        found = measure(thetas, deltas)
        means = found.sums[0] / counts
        crosses = (
            found.products.T - np.array([each.mean[:-1] for each in seen]) * found.sums[0, :, None]
        )
        before, used = thetas, deltas
        thetas = np.array([f(*target) for f, *target in zip(refits, means, crosses, strict=True)])
        if not number:
            continue
        # δ closes in by halves: at its final size, a line that a wild price had dragged far off
        # would need a round for each δ of the way back.
        typical = np.nanmedian(np.hstack(found.sizes), axis=1) / MEDIAN_OF_NORMAL_SIZES
        least = 1e-9 * np.abs(means)
        deltas = np.fmax(
            huber.threshold * np.maximum(typical, least), np.minimum(deltas, found.largest) / 2
        )
        moved = _distance(seen[0], thetas - before) + np.abs(deltas - used)
        settled = moved <= huber.precision * deltas + least / 1000
        if settled.all():
            break

    spreads = found.sums[1] - counts * means**2
    excesses = np.nan_to_num(used * found.sums[2] / counts)
    return {
        groups: RobustFit(
            thetas[at],
            partial(seen[at].with_target, means[at], crosses[at], spreads[at]),
            excesses[at],
            bool(settled[at]),
        )
        for at, groups in enumerate(methods)
    }


def robust_theta(regression: Regression, folds: Folds, method: Method, huber: Huber) -> Floats:
    """Roughly, and for all the rows only."""
    rough = replace(huber, precision=0.05)
    return fit_robustly(regression, folds, {folds.groups: method}, rough)[folds.groups].theta


def tame(regression: Regression, theta: Floats) -> Regression:
    """The same rows with prices far from the line pulled in, for choices made by squared error."""

    def errors(block: Block) -> Floats:
        return regression.target(block) - regression.matrix(block).times(theta[1:]) - theta[0]

    reach = (
        3 * np.median(np.abs(errors(regression.sales.sample(TAMING_ROWS)))) / MEDIAN_OF_NORMAL_SIZES
    )

    def tamed(block: Block) -> Block:
        misses = errors(block)
        target = regression.target(block) - misses + misses.clip(-reach, reach)
        return replace(block, prices=regression.as_prices(target))

    return replace(regression, sales=regression.sales.rewrite(tamed))


def _measurer(regression: Regression, sees: Mask) -> Callable[[Floats, Floats], Round]:
    """A pass over the rows. `sees` (lines × groups) says which rows each line is fitted to."""
    picks = regression.sales.sampler(SCALE_ROWS)

    def measure(thetas: Floats, deltas: Floats) -> Round:
        def summarise(block: Block) -> Round:
            matrix, is_seen = regression.matrix(block), sees.take(block.groups, axis=1)
            fitted = np.add(matrix.times(thetas[:, 1:].T).T, thetas[:, :1], order="C")
            errors = regression.target(block) - fitted
            pulled_in = (fitted + errors.clip(-deltas[:, None], deltas[:, None])) * is_seen
            sizes = np.abs(errors) * is_seen
            beyond = np.maximum(sizes - deltas[:, None], 0)
            sampled = picks(block)
            return Round(
                np.array(
                    [pulled_in.sum(axis=1), np.vecdot(pulled_in, pulled_in), beyond.sum(axis=1)]
                ),
                matrix.transposed_times(pulled_in.T),
                sizes.max(axis=1),
                (np.where(is_seen[:, sampled], sizes[:, sampled], np.nan),),
            )

        return regression.sales.total(summarise)

    return measure


def _distance(moments: Moments, changes: Floats) -> Floats:
    """How far each change of theta moves the estimates: the root mean square over the rows."""
    weights, terms = changes[:, 1:], moments.without_target()
    spread = np.vecdot(weights @ terms.cross, weights).clip(0) / terms.count
    return np.sqrt(spread + (changes[:, 0] + weights @ terms.mean) ** 2)
