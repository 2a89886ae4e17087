import numpy as np
import polars as pl
import pytest
from pytest import approx

import pricefit
from pricefit.errors import InvalidInputError
from tests.samples import houses, train_here
from tests.servers import problem, warnings


def streets(rows, seed):
    """Prices with a pattern over three numbers together, which no pair of them shows."""
    random = np.random.default_rng(seed)
    a, b, c = random.uniform(-1, 1, (3, rows)).round(3)
    size = random.uniform(50, 200, rows).round()
    worth = size * 1000 * np.exp(0.3 * np.sign(a * b * c) + random.normal(0, 0.03, rows))
    address = [f"{at} Main St" for at in range(rows)]
    return pl.DataFrame({"address": address, "size": size, "a": a, "b": b, "c": c, "price": worth})


SALES, UNSEEN = streets(3000, 0), streets(1500, 1)
ASKED = {"size": 100, "a": 0.5, "b": 0.5, "c": 0.5}


@pytest.fixture(scope="module")
def model():
    return train_here(SALES, label="address")


def test_they_are_kept_where_they_help_and_validated_honestly(model):
    assert "comparables" in model.summary.auto.chosen
    scored, without = model.evaluate(UNSEEN), train_here(SALES, keep_sales=False)
    assert scored.mdape < without.evaluate(UNSEEN).mdape / 3
    assert scored.mdape == approx(model.summary.metrics.validation.mdape, rel=0.15)
    assert 0.87 <= scored.coverage <= 0.94
    assert without.sales is None
    with pytest.raises(InvalidInputError, match="keep_sales"):
        without.quote(ASKED, comparables=1)


@pytest.mark.parametrize("seed", range(5))
def test_they_are_rejected_where_errors_are_noise(seed):
    table = SALES.with_columns(
        price=pl.col("size") ** 2 * np.random.default_rng(seed).lognormal(0, 0.1, 3000)
    )
    assert "comparables" in train_here(table).summary.auto.rejected


def test_they_are_the_nearest_sales_as_the_file_had_them(model):
    quote = model.quote(ASKED, comparables=5, explain=True)
    weights = [sale.weight for sale in quote.comparables]
    assert weights == sorted(weights, reverse=True)
    assert len(weights) == 5
    assert 0 < sum(weights) <= 1
    for sale in quote.comparables:
        # Row 1 is the header.
        row = SALES.row(sale.row - 2, named=True)
        assert (sale.label, sale.price) == (row.pop("address"), approx(row.pop("price")))
        assert sale.features == row
    adjusted = [sale.adjusted_price for sale in quote.comparables]
    assert np.median(adjusted) == approx(100_000 * np.exp(0.3), rel=0.05)
    assert quote.explanation.contributions["(comparables)"] > 10_000
    assert "address" not in [feature.name for feature in model.summary.features]


def test_a_plain_line_shows_them_and_is_not_corrected():
    line, bare = train_here(houses(), auto=False, keep_sales=True), train_here(houses(), auto=False)
    sold = houses().row(7, named=True)
    quote = line.quote(sold, comparables=3)
    assert quote.comparables[0].row == 9
    assert quote.prediction == approx(bare.quote(sold).prediction, rel=1e-12)
    assert bare.sales is None


def test_an_item_that_recurs_is_priced_as_it_sold_and_validation_says_so():
    items = SALES.head(700).with_columns(
        price=pl.col("price") * np.random.default_rng(0).lognormal(0, 0.1, 700)
    )
    model = train_here(pl.concat([items] * 3), exclude=["address"])
    assert model.evaluate(items).mdape < 0.01 < 0.05 < model.summary.metrics.validation.mdape
    assert [each.code for each in model.quote(items.row(0, named=True)).warnings] == ["sold_before"]
    assert "items_recur" in [notice.code for notice in model.summary.warnings]


def test_an_item_that_differs_in_a_constrained_feature_was_not_sold_before():
    items = SALES.head(700)
    model = train_here(pl.concat([items] * 3), exclude=["address"], increasing=["size"])
    sold = items.row(0, named=True)
    assert [each.code for each in model.quote(sold).warnings] == ["sold_before"]
    assert not model.quote(sold | {"size": 80}).warnings


def test_their_weights_are_shares_even_if_most_features_are_left_out(model):
    nearest = model.quote(size=100, comparables=30).comparables
    assert 0.9 < sum(sale.weight for sale in nearest) <= 1


@pytest.mark.parametrize("seed", range(3))
def test_they_do_not_correct_an_exact_line_for_its_rounding(seed):
    table = streets(300, seed).with_columns(town=pl.Series([*"vwxyz"] * 60))
    table = table.with_columns(price=10 + 10 * (pl.col("town") == "v"))
    assert "comparables" not in train_here(table).summary.auto.chosen


def test_with_no_kept_sales_a_partial_quote_is_no_wider_than_it_must_be(data):
    ames = pl.read_csv(data / "prices/ames_kaggle_train.csv", infer_schema=False)
    model = train_here(ames.head(1000), keep_sales=False)
    unseen = ames.tail(460).select("GrLivArea", "Neighborhood", "SalePrice")
    assert 0.85 <= model.evaluate(unseen).coverage <= 0.95


def test_scattered_blanks_are_all_priced_with_wider_intervals(model):
    random = np.random.default_rng(0)
    holed = UNSEEN.with_columns(
        pl.when(pl.Series(random.random(1500) > 0.15)).then(name)
        for name in ("a", "b", "c", "size")
    ).filter(pl.any_horizontal(pl.col("a", "b", "c", "size").is_not_null()))
    assert model.predict(holed)["prediction"].is_finite().all()
    assert 0.85 <= model.evaluate(holed).coverage <= 0.95
    assert model.quote(ASKED | {"size": None}).fsd > 3 * model.quote(ASKED).fsd


def test_a_saved_model_gives_the_same_comparables(model, tmp_path):
    model.save(path := tmp_path / "model.json")
    assert pricefit.load(path).quote(ASKED, comparables=4) == model.quote(ASKED, comparables=4)


def test_over_http(api):
    model = api.train(SALES.head(400), label="address")
    alone = api.ask(model, **ASKED, comparables=2)
    (batched,) = api.ask_many(model, [ASKED], comparables=2)
    assert [sale["label"] for sale in alone["comparables"]] == [
        sale["label"] for sale in batched["comparables"]
    ]
    assert len(alone["comparables"]) == 2
    assert warnings(alone) == {}
    too_many = api.get(f"/models/{model['id']}/predict?size=100&comparables=31")
    assert "comparables" in problem(too_many)["detail"]
