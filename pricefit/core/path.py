"""Fits for a whole range of penalties at once."""

import numpy as np

from pricefit.core import descent
from pricefit.core.arrays import Floats
from pricefit.core.fitting import Method, Problem, pose
from pricefit.core.moments import Moments

PATH_LENGTH = 100
# Neighbouring penalties descend as one matrix, from where the stronger ones ended.
BATCH = 20
# The path only ranks penalties; the chosen one is then fitted to full precision.
PATH_TOLERANCE = 1e-5
PATH_ITERATIONS = 500


def candidate_alphas(moments: Moments, method: Method) -> Floats:
    """Penalties from one that flattens the line to one that hardly touches it.

    The ends are whole powers of ten, so that single prices have next to no say in them.
    """
    problem = pose(moments, method, penalised=True)
    ends = []
    if problem.l1.any() and problem.b.any():
        zeroing = np.abs(problem.b / problem.l1)
        ends += [zeroing.max(), 1e-4 * np.abs(problem.b).max() / problem.l1.max()]
    if problem.l2.any():
        ends += [1e2 / problem.l2.min(), 1e-6 / problem.l2.max()]
    strongest, weakest = np.log10(max(ends, default=1.0)), np.log10(min(ends, default=1e-4))
    return np.logspace(np.ceil(strongest), np.round(weakest), PATH_LENGTH)


def fit_path(moments: Moments, method: Method, alphas: Floats) -> Floats:
    """A theta for each of the falling `alphas` (alphas × 1 + terms)."""
    problem = pose(moments, method, penalised=True)
    solve = _sparse_path if method.l1_ratio else _ridge_path
    return problem.theta(solve(problem, alphas))


def _ridge_path(problem: Problem, alphas: Floats) -> Floats:
    """Along the eigenvectors a ridge only rescales, so one decomposition serves every alpha."""
    unit = 1 / np.sqrt(problem.l2)
    curvatures, axes = np.linalg.eigh(problem.gram * np.outer(unit, unit))
    along = (problem.b * unit) @ axes / (np.maximum(curvatures, 0) + alphas[:, None])
    return along @ axes.T * unit


def _sparse_path(problem: Problem, alphas: Floats) -> Floats:
    steepest = descent.largest_eigenvalue(problem.gram)
    small = PATH_TOLERANCE * float(np.linalg.norm(problem.b))
    solved: list[Floats] = [np.zeros((1, len(problem.b)))]
    for at in range(0, len(alphas), BATCH):
        batch = alphas[at : at + BATCH, None]
        start = np.tile(solved[-1][-1], (len(batch), 1))
        l1, l2 = batch * problem.l1, batch * problem.l2
        steps = descent.proximal_steps(
            problem.gram, problem.b, l1, l2, problem.signs, start, steepest
        )
        solved.append(descent.descend(steps, small, 0, PATH_ITERATIONS).weights)
    return np.vstack(solved[1:])
