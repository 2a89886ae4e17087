import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pricefit.core.matrix import Matrix
from pricefit.core.moments import Moments, merge
from pricefit.core.rank import find_basis

seeds = st.integers(0, 2**32 - 1)


def random_matrix(random, rows, dense, slots):
    index = dense + random.integers(0, 4, (slots, rows)) + 4 * np.arange(slots)[:, None]
    value = random.normal(size=(slots, rows))
    columns = random.normal(1e3, 5, (dense, rows))
    return Matrix(columns, index.astype(np.int32), value, dense + 4 * slots)


def spelt_out(matrix):
    array = np.zeros((matrix.width, matrix.dense.shape[1]))
    array[: len(matrix.dense)] = matrix.dense
    np.add.at(array, (matrix.index, np.arange(array.shape[1])), matrix.value)
    return array


def test_moments_by_hand():
    moments = Moments.of_columns(np.array([[1.0, 2, 3], [2, 4, 9]]))
    assert moments.rows == 3
    assert moments.mean.tolist() == [2, 5]
    assert moments.cross.tolist() == [[2, 7], [7, 26]]


@given(seeds, st.integers(2, 80), st.integers(0, 3), st.integers(0, 3), st.integers(1, 6))
def test_merged_moments_equal_those_of_the_whole(seed, rows, dense, slots, pieces):
    random = np.random.default_rng(seed)
    matrix, target = random_matrix(random, rows, dense, slots), random.normal(size=rows)
    parts = [at for at in np.array_split(random.permutation(rows), pieces) if len(at)]
    merged = merge(Moments.of(matrix.take(at), target[at]) for at in parts)

    columns = np.vstack([spelt_out(matrix), target])
    assert merged.rows == rows
    assert_allclose(merged.mean, columns.mean(axis=1), atol=1e-12)
    assert_allclose(merged.cross / rows, np.atleast_2d(np.cov(columns, bias=True)), atol=1e-9)


@given(seeds, st.sampled_from([1, 7, 3000]))
def test_products_equal_those_of_the_spelt_out_matrix(seed, rows):
    random = np.random.default_rng(seed)
    matrix = random_matrix(random, rows, 2, 3)
    array, weights = spelt_out(matrix), random.normal(size=(matrix.width, 5))
    per_row = random.normal(size=rows)
    assert_allclose(matrix.times(weights), array.T @ weights, atol=1e-9)
    assert_allclose(matrix.times(weights[:, 0]), array.T @ weights[:, 0], atol=1e-9)
    assert_allclose(matrix.transposed_times(per_row), array @ per_row, atol=1e-7)


def test_a_constant_has_no_spread_even_when_its_mean_rounds():
    parts = (Moments.of_columns(np.full((1, rows), 0.1)) for rows in (3, 7, 1001))
    assert merge(parts).sd[0] == 0


@given(seeds, st.lists(st.booleans(), min_size=1, max_size=30))
def test_the_rank_rule_keeps_the_earlier_of_dependent_columns(seed, independent):
    random = np.random.default_rng(seed)
    columns = np.zeros((len(independent), 200))
    for at, is_new in enumerate(independent):
        columns[at] = random.normal(size=200) if is_new else random.normal(size=at) @ columns[:at]
    correlation = Moments.of_columns(columns).correlation()
    basis = find_basis(correlation)
    assert basis.kept.tolist() == independent
    assert_allclose(
        basis.factor @ basis.factor.T, correlation[basis.kept][:, basis.kept], atol=1e-9
    )
