"""Gradient descent on  J(w) = ½·wᵀGw − bᵀw + Σ l1·|w|.

With G = XᵀX/n and b = Xᵀy/n, the gradient Gw − b equals Xᵀ(Xw − y)/n. So these are the
iterates of descent over the rows, at a cost per step that does not depend on their number.

A weight may be bound to the sign that `signs` gives it.

Each way of stepping is an endless generator of (weights, gradient), starting with the
point it was given. `descend` decides when to stop.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy.linalg import blas, eigvalsh

from pricefit.core.arrays import Floats, Ints
from pricefit.core.rank import solve_factored

Steps = Iterator[tuple[Floats, Floats]]

# The trail keeps every step up to here, then steps that lie 1% apart.
FULL_TRAIL = 2000
# Past this size, iterating for one eigenvalue beats reducing the whole matrix.
DENSE_EIGENVALUES = 300


@dataclass(frozen=True, slots=True)
class Descent:
    """Where descent ended, and the weights it passed through, by iteration."""

    weights: Floats
    gradient_size: float
    trail: dict[int, Floats]


def descend(steps: Steps, small_gradient: float, at_least: int, at_most: int) -> Descent:
    """Step until the gradient is no longer than `small_gradient`, within bounds on the steps."""
    trail: dict[int, Floats] = {}
    next_kept = 0
    for iteration in count():
        weights, gradient = next(steps)
        size = float(np.vdot(gradient, gradient)) ** 0.5
        if iteration == at_most or (size <= small_gradient and iteration >= at_least):
            break
        if iteration == next_kept:
            trail[iteration] = weights
            next_kept += 1 if iteration < FULL_TRAIL else iteration // 100
    trail[iteration] = weights
    return Descent(weights, size, trail)


def fixed_rate_steps(
    gram: Floats, b: Floats, l1: Floats, signs: Ints, start: Floats, rate: float
) -> Steps:
    """The textbook rule, w ← w − rate·∇J; a lasso penalty then shrinks w towards zero."""
    weights, shrinks, shrink = start, l1.any() or signs.any(), soft_threshold(rate * l1, signs)
    while True:
        gradient: Floats = gram @ weights - b
        following = weights - rate * gradient
        if shrinks:
            following = shrink(following)
            gradient = (weights - following) / rate
        yield weights, gradient
        weights = following


def conjugate_steps(gram: Floats, b: Floats, start: Floats) -> Steps:
    """Conjugate gradients: each step has the best length and undoes none of the earlier ones.

    In exact arithmetic the gradients are orthogonal, so p terms need at most p steps. Rounding
    spoils that on ill-conditioned tables unless it is enforced, as it is here.
    """
    weights = start
    earlier = np.empty_like(gram)
    while True:
        gradient = gram @ weights - b
        direction = -gradient
        yield weights, gradient
        for step in range(len(b)):
            squared = gradient @ gradient
            bend = blas.dsymv(1.0, gram.T, direction)
            curvature = direction @ bend
            if squared == 0 or curvature <= 0:
                break
            earlier[step] = gradient / np.sqrt(squared)
            weights = weights + (squared / curvature) * direction
            gradient = gradient + (squared / curvature) * bend
            gradient -= (earlier[: step + 1] @ gradient) @ earlier[: step + 1]
            direction = (gradient @ gradient / squared) * direction - gradient
            yield weights, gradient


def preconditioned_steps(
    gram: Floats, b: Floats, start: Floats, precondition: Callable[[Floats], Floats]
) -> Steps:
    """Conjugate gradients, each turned by `precondition`, which is roughly G⁻¹. Few are needed."""
    weights, gradient = start, gram @ start - b
    direction, squared = np.zeros_like(b), 1.0
    while True:
        yield weights, gradient
        turned = precondition(gradient)
        before, squared = squared, gradient @ turned
        direction = squared / before * direction - turned
        bend = blas.dsymv(1.0, gram.T, direction)
        length = squared / (direction @ bend) if squared else 0.0
        weights, gradient, squared = (
            weights + length * direction,
            gradient + length * bend,
            squared or 1.0,
        )


def proximal_steps(
    gram: Floats,
    b: Floats,
    l1: Floats,
    l2: Floats | float,
    signs: Ints,
    start: Floats,
    steepest: float,
) -> Steps:
    """Accelerated proximal descent (FISTA), restarted whenever momentum points uphill.

    Adds ½·Σ l2·w² to J. `steepest` is G's largest eigenvalue. With m rows of penalties and
    of starting weights (m × p), m problems descend together.
    """
    rate = 1 / steepest
    shrink, damping = soft_threshold(rate * l1, signs), 1 / (1 + rate * l2)

    def step_from(point: Floats) -> Floats:
        return shrink(point - rate * (point @ gram - b)) * damping

    yield start, (start - step_from(start)) * steepest
    weights = ahead = start
    run = np.zeros((*start.shape[:-1], 1))
    while True:
        following = step_from(ahead)
        uphill, move = ahead - following, following - weights
        run = (run + 1) * (np.vecdot(uphill, move)[..., None] <= 0)
        weights, ahead = following, following + run / (run + 3) * move
        yield weights, uphill * steepest


def normal_equation_steps(gram: Floats, b: Floats, start: Floats, factor: Floats) -> Steps:
    """No descent at all: one jump to the solution of Gw = b, by G's Cholesky `factor`."""
    yield start, gram @ start - b
    weights = solve_factored(factor, b)
    while True:
        yield weights, np.zeros_like(b)


def soft_threshold(threshold: Floats, signs: Ints) -> Callable[[Floats], Floats]:
    """Moves each weight towards zero by its threshold, or all the way if it has the wrong sign."""
    low, high = np.where(signs > 0, -np.inf, -threshold), np.where(signs < 0, np.inf, threshold)
    return lambda weights: weights - np.minimum(np.maximum(weights, low), high)


def largest_eigenvalue(gram: Floats) -> float:
    size = len(gram)
    if size <= DENSE_EIGENVALUES:
        return float(eigvalsh(gram, check_finite=False)[-1]) if size else 1.0
    from scipy.sparse.linalg import eigsh  # slow to import

    start = np.random.default_rng(0).random(size)
    return float(eigsh(gram, k=1, v0=start, tol=1e-10, return_eigenvectors=False)[0])
