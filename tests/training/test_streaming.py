"""A table too large to keep gives the model that it would give in memory."""

import polars as pl
import pytest
from pytest import approx

from pricefit.tables import raw
from pricefit.training.data import dataset
from tests.samples import houses, scores_of, train_here

TABLE = pl.concat([houses(600), houses(600).head(7)]).with_row_index("id")
TABLE = TABLE.with_columns(
    sold=(pl.col("age") * 9 + 19_000).cast(int).cast(pl.Date)
    + pl.duration(days=pl.col("rooms") * 40),
    size=pl.when(pl.col("id") == 50).then(1e7).when(pl.col("id") % 11 > 0).then("size"),
)


@pytest.fixture
def stream(monkeypatch):
    def from_now_on():
        monkeypatch.setattr(raw, "KEPT_BYTES", 0)
        monkeypatch.setattr(raw, "CHUNK_BYTES", 4000)

    return from_now_on


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"where": ["id>300"], "drop_duplicates": True},
        {"time_column": "sold", "penalty": "ridge", "log_target": True},
        {"loss": "huber", "exclude": ["size"]},
        {"auto": True},
        {"group": "rooms", "drop_duplicates": True},
    ],
    ids=str,
)
def test_the_model_is_the_same(stream, options):
    kept = train_here(TABLE, **options).summary
    stream()
    streamed = train_here(TABLE, **options).summary
    assert streamed.theta.weights == approx(kept.theta.weights, rel=1e-7)
    assert scores_of(streamed.metrics.validation) == approx(scores_of(kept.metrics.validation))
    assert (streamed.rows, streamed.dropped, streamed.warnings) == (
        kept.rows,
        kept.dropped,
        kept.warnings,
    )


def test_duplicates_are_estimated_and_samples_stay_small(stream, monkeypatch):
    stream()
    monkeypatch.setattr(dataset, "HASHED_ROWS", 1500)
    monkeypatch.setattr(raw, "CHUNK_BYTES", 200_000)
    summary = train_here(pl.concat([houses(100)] * 300), auto=False).summary
    assert summary.warnings[0].message.startswith("About 29,")
    assert summary.theta.weights == approx(train_here(houses(100)).summary.theta.weights)
