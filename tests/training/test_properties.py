import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx

from app.service.predictions import predict_many, predict_one
from app.store.registry import Choice
from pricefit.options.pricing import QuoteOptions
from pricefit.training.auto import search
from pricefit.training.data import loading
from tests.samples import houses, scores_of, train_here

seeds = st.integers(0, 10**6)
options = st.sampled_from(
    [
        {},
        {"degree": 3},
        {"log_target": True},
        {"penalty": "ridge", "alpha": 0.1, "degree": 2},
        {"penalty": "lasso", "alpha": 800},
        {"penalty": "elastic_net", "alpha": 0.01, "log_target": True},
    ]
)
quick = settings(max_examples=25)


def with_blanks(seed):
    age = pl.when(pl.int_range(80) % 9 > 0).then("age")
    return houses(80, seed).with_columns(age=age)


def predictions(model, table):
    answers = predict_many(Choice(model, ()), table.to_dicts(), QuoteOptions())["predictions"]
    return [answer["prediction"] for answer in answers]


@quick
@given(seeds, options)
def test_the_order_of_rows_and_columns_changes_nothing(seed, options):
    table = with_blanks(seed)
    shuffled = table.sample(fraction=1, shuffle=True, seed=seed).select(table.columns[::-1])
    first, second = train_here(table, **options), train_here(shuffled, **options)
    assert_allclose(predictions(second, table), predictions(first, table), rtol=1e-8)
    validations = (scores_of(model.summary.metrics.validation) for model in (first, second))
    assert next(validations) == approx(next(validations), rel=1e-7)


@quick
@given(seeds, options, st.sampled_from([1e-6, 0.0929, 1e7]))
def test_a_feature_s_units_do_not_change_predictions(seed, options, factor):
    table = with_blanks(seed)
    rescaled = table.with_columns(pl.col("size", "age") * factor)
    expected = predictions(train_here(table, **options), table)
    assert_allclose(predictions(train_here(rescaled, **options), rescaled), expected, rtol=1e-8)


@quick
@given(seeds, options)
def test_one_prediction_equals_its_row_in_a_batch_and_contributions_add_up(seed, options):
    table, random = houses(80, seed), np.random.default_rng(seed)
    choice = Choice(train_here(table, **options), ())
    rows = [
        {name: value for name, value in row.items() if name == "size" or random.random() < 0.7}
        for row in table.head(12).to_dicts()
    ]
    for row, batched in zip(
        rows,
        predict_many(choice, rows, QuoteOptions(interval_level=0.8, explain=True))["predictions"],
        strict=True,
    ):
        alone = predict_one(
            choice,
            [(name, str(value)) for name, value in row.items()],
            QuoteOptions(interval_level=0.8, explain=True),
        )
        assert alone["prediction"] == approx(batched["prediction"], rel=1e-12)
        assert alone["interval"] == approx(batched["interval"], rel=1e-12)
        assert alone["warnings"] == batched["warnings"]
        for answer in (alone, batched):
            parts = answer["explanation"]
            total = parts["baseline"] + sum(parts["contributions"].values())
            assert total == approx(answer["prediction"], rel=1e-12)


@pytest.mark.parametrize(
    "options", [{}, {"time_column": "age"}, {"drop_duplicates": True}], ids=str
)
def test_the_size_of_batches_changes_nothing(monkeypatch, options):
    table = pl.concat([houses(), houses(20)])
    table = pl.concat([table, table.head(9)])
    whole = train_here(table, where=["size>700"], **options).summary
    monkeypatch.setattr(loading, "MOST_BATCH_ROWS", 7)
    pieces = train_here(table, where=["size>700"], **options).summary
    assert pieces.theta.weights == approx(whole.theta.weights, rel=1e-10)
    assert scores_of(pieces.metrics.validation) == approx(
        scores_of(whole.metrics.validation), rel=1e-10
    )
    assert pieces.warnings == whole.warnings


def test_where_the_search_sees_a_sample_the_final_fit_sees_every_row(monkeypatch):
    table = houses(4000).with_columns(price=pl.col("price") * (1 + (pl.col("age") / 40 - 1) ** 2))
    monkeypatch.setattr(search, "SEARCH_ROWS", 1500)
    model = train_here(table, auto=True)
    assert "curves" in model.summary.auto.chosen
    assert model.line.rows == model.summary.rows == 4000
    assert model.summary.metrics.validation.mdape < 0.05
