"""From moments to a fitted line.

The cost is  J = RSS/(2n) + alpha·(l1_ratio·‖w‖₁ + (1 − l1_ratio)·‖w‖²/2),  where the penalty
sees standardised weights unless `standardize` is off, and never the intercept.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from pricefit.core import descent
from pricefit.core.arrays import Floats, Ints, Mask, submatrix
from pricefit.core.moments import Moments
from pricefit.core.rank import cholesky, find_basis, solve_factored
from pricefit.core.within import Within
from pricefit.options.training import USUAL_ITERATIONS

# Converged: the gradient has shrunk to this share of its length at zero weights.
TOLERANCE = 1e-11
# Conjugate steps gain the last digits almost for free.
CONJUGATE_TOLERANCE = 1e-14
OPTIMAL = 1e-8
# Refits come in rounds, each going on from the last, so none needs to finish.
REFIT_ITERATIONS = 300


class UnstableRateError(ValueError):
    def __init__(self, largest_stable_rate: float) -> None:
        super().__init__(largest_stable_rate)
        self.largest_stable_rate = largest_stable_rate


@dataclass(frozen=True, slots=True)
class Method:
    """What to minimise, and how. Given weights for `start` have the intercept first.

    `penalties` give each term a ridge of its own, in place of standardising. A weight with a
    sign in `signs` has that sign, or is zero. `preconditioner` gives roughly the weights for any
    centred products of a target with the terms.
    """

    intercept: bool = True
    standardize: bool = True
    alpha: float = 0.0
    l1_ratio: float = 0.0
    penalties: Floats | None = None
    signs: Ints | None = None
    preconditioner: Callable[[Floats], Floats] | None = None
    normal_equation: bool = False
    learning_rate: float | None = None
    max_iterations: int = USUAL_ITERATIONS
    tolerance: float | None = None
    start: Literal["zeros", "random"] | Floats = "zeros"
    seed: int = 0

    @property
    def is_free(self) -> bool:
        """Whether the weights have neither a penalty nor a bound."""
        return not self.alpha and self.signs is None


@dataclass(frozen=True, slots=True)
class Fit:
    """`theta` is the intercept and then a weight per term: zero for terms that are not `kept`.

    It has `converged` if it met the tolerance asked for, and is `optimal` if it met a strict one.
    `trail` holds the theta of each iteration in `steps`.
    """

    theta: Floats
    kept: Mask
    converged: bool
    optimal: bool
    steps: list[int]
    trail: Floats

    @classmethod
    def of(
        cls, trail: Floats, walk: descent.Descent, kept: Mask, left: float, method: Method
    ) -> Self:
        converged = left <= (method.tolerance or TOLERANCE)
        return cls(trail[-1], kept, converged, converged and left <= OPTIMAL, [*walk.trail], trail)


@dataclass(frozen=True, slots=True)
class Problem:
    """The cost in terms of u = w·scale, for the kept terms, with the intercept solved for.

    J = ½·uᵀ·gram·u − bᵀu + constant + alpha·Σ (l1·|u| + l2·u²/2)
    """

    kept: Mask
    scale: Floats
    gram: Floats
    b: Floats
    l1: Floats
    l2: Floats
    signs: Ints
    term_mean: Floats
    target_mean: float
    factor: Floats | None
    """The Cholesky factor of `gram`, if finding the redundant terms gave it."""

    def theta(self, scaled: Floats) -> Floats:
        """The theta of each row of scaled weights, with the best intercept for it."""
        theta = np.zeros((len(scaled), 1 + len(self.kept)))
        theta[:, 1:][:, self.kept] = scaled / self.scale
        theta[:, 0] = self.target_mean - theta[:, 1:] @ self.term_mean
        return theta


def pose(moments: Moments, method: Method, *, penalised: bool) -> Problem:
    """Standardise the moments, leaving out terms whose weight the cost cannot settle."""
    seen = moments if method.intercept else moments.about_zero()
    terms = seen.without_target()
    gram = terms.correlation()
    basis = None if penalised else find_basis(gram)
    kept, factor = (basis.kept, basis.factor) if basis else (terms.sd > 0, None)
    if not kept.all():
        gram = submatrix(gram, kept)
    scale = terms.sd[kept]
    b = seen.cross[:-1, -1][kept] / seen.weight / scale
    weight = penalty_scale(moments, method)[kept] / scale
    l1, l2 = method.l1_ratio * weight, (1 - method.l1_ratio) * weight**2
    signs = np.zeros(len(b), int) if method.signs is None else method.signs[kept]
    return Problem(kept, scale, gram, b, l1, l2, signs, terms.mean, float(seen.mean[-1]), factor)


def eliminate(moments: Moments, method: Method) -> Within | None:
    """Without its block, if it has one and the method is least squares by any steps."""
    from_zeros = isinstance(method.start, str) and method.start == "zeros"
    any_steps = from_zeros and method.max_iterations and not method.learning_rate
    if moments.block and method.intercept and method.is_free and any_steps:
        return within if (within := Within(moments)).has_reference else None
    return None


def penalty_scale(moments: Moments, method: Method) -> Floats:
    """What each weight is multiplied by before a penalty or a fixed rate acts on it."""
    if method.penalties is not None:
        return np.sqrt(method.penalties)
    sd = moments.sd[:-1]
    return np.where(sd > 0, sd, 1.0) if method.standardize else np.ones_like(sd)


def fit(moments: Moments, method: Method) -> Fit:
    """Minimise the cost. The last column of the moments is the target."""
    if within := eliminate(moments, method):
        inner = fit(within.moments, method)
        trail = within.thetas(inner.trail, moments.mean[-1], moments.products[:-1, -1])
        trail[0] = 0
        return replace(inner, theta=trail[-1], kept=within.kept(inner.kept), trail=trail)
    problem = pose(moments, method, penalised=method.alpha > 0)
    if method.learning_rate is None:
        return _fit_with_chosen_steps(moments, problem, method)
    return _fit_with_fixed_rate(moments, problem, method, method.learning_rate)


def fit_stably(moments: Moments, method: Method) -> Fit:
    """Fit part of a table, where the rate that suits the whole can be just too large."""
    try:
        return fit(moments, method)
    except UnstableRateError as error:
        return fit(moments, replace(method, learning_rate=0.9 * error.largest_stable_rate))


def refitter(moments: Moments, method: Method) -> Callable[[float, Floats], Floats]:
    """The optimal theta for any target on these terms, given its mean and centred products."""
    if within := eliminate(moments, method):
        inner = refitter(within.moments, method)
        return lambda mean, x: within.thetas(inner(mean, within.products(x))[None], mean, x)[0]
    problem = pose(moments, method, penalised=method.alpha > 0)
    l1, l2 = method.alpha * problem.l1, method.alpha * problem.l2
    is_smooth = not (l1.any() or problem.signs.any())
    steepest = 0.0 if is_smooth else descent.largest_eigenvalue(problem.gram)
    factor = problem.factor if is_smooth else None
    if is_smooth and factor is None:
        factor = cholesky(problem.gram, l2)
    latest = np.zeros_like(problem.b)

    def refit(mean: float, products: Floats) -> Floats:
        nonlocal latest
        about_zero = 0 if method.intercept else mean * moments.mean[:-1]
        b = (products / moments.weight + about_zero)[problem.kept] / problem.scale
        if factor is None:
            steps = descent.proximal_steps(problem.gram, b, l1, l2, problem.signs, latest, steepest)
            small = TOLERANCE * float(np.linalg.norm(b))
            latest = descent.descend(steps, small, 0, REFIT_ITERATIONS).weights
        else:
            latest = solve_factored(factor, b)
        return replace(problem, target_mean=mean * method.intercept).theta(latest[None])[0]

    return refit


def mean_squared_error(moments: Moments, thetas: Floats) -> Floats:
    """The error of each row of `thetas` on the rows that the moments summarise."""
    signed = np.column_stack([thetas[:, 1:], np.full(len(thetas), -1.0)])
    spread = np.vecdot(moments.times(signed), signed) / moments.weight
    return np.maximum(spread, 0) + (signed @ moments.mean + thetas[:, 0]) ** 2


def penalty(moments: Moments, method: Method, thetas: Floats) -> Floats:
    """The penalty's share of the cost, for each row of `thetas`."""
    scaled = thetas[:, 1:] * penalty_scale(moments, method)
    lasso, ridge = np.abs(scaled).sum(axis=1), np.vecdot(scaled, scaled) / 2
    return method.alpha * (method.l1_ratio * lasso + (1 - method.l1_ratio) * ridge)


def _fit_with_chosen_steps(moments: Moments, problem: Problem, method: Method) -> Fit:
    """Descend on the weights; from the first step on, the intercept is the best for them."""
    # Rescaled to a unit diagonal, so that a heavy ridge on one term does not slow the rest.
    stretch = np.sqrt(1 + method.alpha * problem.l2)
    gram = problem.gram
    if method.alpha:
        gram /= stretch
        gram /= stretch[:, None]
    np.fill_diagonal(gram, 1)
    b, l1 = problem.b / stretch, method.alpha * problem.l1 / stretch
    first = _starting_theta(moments, method, problem.kept)
    start = first[1:][problem.kept] * problem.scale * stretch

    tolerance = CONJUGATE_TOLERANCE
    if method.normal_equation:
        factor = cholesky(gram.copy()) if problem.factor is None else problem.factor
        steps = descent.normal_equation_steps(gram, b, start, factor)
    elif l1.any() or problem.signs.any():
        steepest = descent.largest_eigenvalue(gram)
        steps = descent.proximal_steps(gram, b, l1, 0.0, problem.signs, start, steepest)
        tolerance = TOLERANCE
    elif roughly := method.preconditioner:

        def precondition(gradient: Floats) -> Floats:
            products = np.zeros(len(problem.kept))
            products[problem.kept] = gradient * problem.scale * stretch * moments.weight
            return roughly(products)[problem.kept] * problem.scale * stretch

        steps = descent.preconditioned_steps(gram, b, start, precondition)
    else:
        steps = descent.conjugate_steps(gram, b, start)

    # The intercept takes a step even when the weights have nowhere to go.
    moves = min(method.max_iterations, 1)
    walk, left = _walk(steps, b, method, tolerance, min_iterations=moves)
    trail = problem.theta(np.array(list(walk.trail.values())) / stretch)
    if not moves and not np.isclose(first[0], trail[0, 0], rtol=TOLERANCE, atol=0):
        left = 1.0
    trail[0] = first
    return Fit.of(trail, walk, problem.kept, left, method)


def _fit_with_fixed_rate(moments: Moments, problem: Problem, method: Method, rate: float) -> Fit:
    """Descend as the textbook does: the intercept is the weight of a column of ones."""
    kept = problem.kept
    scale = penalty_scale(moments, method)[kept]
    centred = method.standardize and method.intercept
    centre = moments.mean[:-1][kept] if centred else np.zeros_like(scale)

    # Second moments of the columns [1, (x − centre)/scale, y].
    chosen = moments.select(np.append(kept, True))
    divisor = np.append(scale, 1)
    means = np.append(1, (chosen.mean - np.append(centre, 0)) / divisor)
    products = np.outer(means, means)
    products[1:, 1:] += chosen.cross / chosen.weight / np.outer(divisor, divisor)
    if not method.intercept:
        products[0] = products[:, 0] = 0
    alphas = np.append(0, np.full(len(scale), method.alpha))
    gram, b = products[:-1, :-1] + np.diag(alphas * (1 - method.l1_ratio)), products[:-1, -1]

    steepest = descent.largest_eigenvalue(gram)
    if method.max_iterations and rate * steepest >= 2:
        raise UnstableRateError(2 / steepest)
    first = _starting_theta(moments, method, kept)
    weights = first[1:][kept]
    start = np.append(first[0] + weights @ centre, weights * scale)
    signs = np.append(0, problem.signs)
    steps = descent.fixed_rate_steps(gram, b, alphas * method.l1_ratio, signs, start, rate)

    # Unscaled, one large column's gradient would hide that the intercept is still far off.
    lengths = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
    rescaled = ((point, gradient / lengths) for point, gradient in steps)
    walk, left = _walk(rescaled, b / lengths, method, TOLERANCE)
    points = np.array(list(walk.trail.values()))
    trail = np.zeros((len(points), 1 + len(kept)))
    trail[:, 1:][:, kept] = points[:, 1:] / scale
    trail[:, 0] = points[:, 0] - points[:, 1:] @ (centre / scale)
    return Fit.of(trail, walk, kept, left, method)


def _walk(
    steps: descent.Steps, b: Floats, method: Method, usual: float, min_iterations: int = 0
) -> tuple[descent.Descent, float]:
    """Descend within the method's limits, and say what share of the gradient is left."""
    size = float(np.linalg.norm(b)) or 1.0
    at_least = method.max_iterations if method.tolerance == 0 else min_iterations
    small = size * (method.tolerance or usual)
    walk = descent.descend(steps, small, at_least, method.max_iterations)
    return walk, walk.gradient_size / size


def _starting_theta(moments: Moments, method: Method, kept: Mask) -> Floats:
    if not isinstance(method.start, str):
        theta = method.start.copy()
    elif method.start == "random":
        theta = np.random.default_rng(method.seed).standard_normal(1 + len(kept))
        theta[1:] *= kept / penalty_scale(moments, method)
        theta[0] -= method.standardize * theta[1:] @ moments.mean[:-1]
    else:
        theta = np.zeros(1 + len(kept))
    return np.where(np.append(method.intercept, kept), theta, 0.0)
