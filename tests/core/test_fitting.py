from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pricefit.core.fitting import Method, UnstableRateError, fit
from pricefit.core.moments import Moments
from pricefit.core.path import candidate_alphas, fit_path

seeds = st.integers(0, 2**32 - 1)


def problem(seed, terms=4, rows=60, spread=0):
    """Correlated columns, with scales that differ by up to 10^spread either way."""
    random = np.random.default_rng(seed)
    x = random.normal(1, 1, (rows, terms)) + random.normal(size=(rows, 1))
    y = x @ random.normal(size=terms) + random.normal(3, 1, rows)
    x *= 10 ** random.uniform(-spread, spread, terms)
    return x, y, Moments.of_columns(np.vstack([x.T, y]))


@given(seeds, st.integers(1, 20), st.booleans(), st.booleans(), st.booleans())
def test_reaches_least_squares_on_any_scales(seed, terms, intercept, standardize, exact):
    x, y, moments = problem(seed, terms, spread=6)
    fitted = fit(moments, Method(intercept, standardize, normal_equation=exact))
    design = np.column_stack([np.full(len(y), float(intercept)), x / x.std(axis=0)])
    expected = design @ np.linalg.lstsq(design, y)[0]
    assert fitted.converged
    assert_allclose(fitted.theta[0] + x @ fitted.theta[1:], expected, atol=1e-9)


@given(seeds, st.booleans())
def test_a_fixed_rate_takes_the_steps_of_descent_over_the_rows(seed, standardize):
    x, y, moments = problem(seed)
    method = Method(standardize=standardize, learning_rate=0.02, max_iterations=40, tolerance=0)
    trail = fit(moments, method).trail

    seen = (x - x.mean(axis=0)) / x.std(axis=0) if standardize else x
    design, theta = np.column_stack([np.ones(len(y)), seen]), np.zeros(5)
    assert len(trail) == 41
    for ours in trail:
        assert_allclose(ours[0] + x @ ours[1:], design @ theta, atol=1e-10)
        theta = theta - 0.02 * design.T @ (design @ theta - y) / len(y)


def test_the_largest_stable_rate_is_two_over_the_largest_eigenvalue():
    x, y, moments = problem(0)
    design = np.column_stack([np.ones(len(y)), x])
    limit = 2 / np.linalg.eigvalsh(design.T @ design / len(y))[-1]
    with pytest.raises(UnstableRateError) as raised:
        fit(moments, Method(standardize=False, learning_rate=1.001 * limit))
    assert raised.value.largest_stable_rate == pytest.approx(limit)
    assert fit(moments, Method(standardize=False, learning_rate=0.99 * limit)).converged


def test_a_flat_cost_is_not_mistaken_for_convergence():
    random = np.random.default_rng(0)
    size = random.uniform(1000, 4000, 50)
    moments = Moments.of_columns(np.array([size, 70_000 + 130 * size]))
    fitted = fit(moments, Method(standardize=False, learning_rate=1e-7, max_iterations=5000))
    assert not fitted.converged


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("standardize", [True, False])
def test_every_way_of_stepping_finds_the_same_penalised_optimum(l1_ratio, standardize):
    *_, moments = problem(1, spread=0.3)
    method = Method(standardize=standardize, l1_ratio=l1_ratio)
    alphas = candidate_alphas(moments, method)
    path = fit_path(moments, method, alphas)
    for at in (20, 45, 90):
        chosen = fit(moments, replace(method, alpha=alphas[at])).theta
        assert_allclose(path[at], chosen, atol=1e-3)
    textbook = fit(moments, replace(method, alpha=0.3, learning_rate=0.02))
    assert_allclose(textbook.theta, fit(moments, replace(method, alpha=0.3)).theta, atol=1e-8)


def test_zero_tolerance_takes_every_step_even_past_the_optimum():
    *_, moments = problem(2)
    fitted = fit(moments, Method(tolerance=0, max_iterations=500))
    assert fitted.steps == list(range(501))
    assert fitted.converged
    assert_allclose(fitted.theta, fit(moments, Method()).theta)
