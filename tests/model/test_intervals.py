import numpy as np
from pytest import approx

from pricefit.model.intervals import calibrated_half_width, error_quantiles


def test_the_kth_of_n_errors_holds_k_of_n_plus_one():
    quantiles = error_quantiles(np.arange(9.0, 0, -1))
    assert [calibrated_half_width(quantiles, level, 0) for level in (0.5, 0.85, 0.9)] == [5, 9, 9]
    assert calibrated_half_width(quantiles, 0.99, 0) > 9


def test_many_errors_are_thinned_to_even_probabilities():
    assert error_quantiles(np.arange(1.0, 10_000)) == tuple(range(10, 10_000, 10))


def test_added_variance_widens_in_quadrature():
    one_sigma = 0.6826894921
    assert calibrated_half_width([3.0] * 99, one_sigma, 16) == approx(5)
