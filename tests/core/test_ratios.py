import numpy as np
from pytest import approx

from pricefit.core.ratios import ratio_study


def test_by_hand():
    prices, estimates = np.array([100.0, 200, 400]), np.array([120.0, 200, 360])
    study = ratio_study(prices, estimates)
    assert study["median_ratio"] == 1
    assert study["cod"] == approx(100 * (0.2 + 0 + 0.1) / 3)
    assert study["prd"] == approx((3.1 / 3) / (680 / 700))
    assert study["prb"] == approx(np.polyfit(np.log2([110, 200, 380]), [0.2, 0, -0.1], 1)[0])
    assert [band["mdape"] for band in study["bands"]] == approx([0.2, 0, 0.1])


def test_the_measures_are_relative_to_the_median_ratio():
    random = np.random.default_rng(0)
    prices = random.lognormal(12, 0.5, 200)
    estimates = prices**0.9 * random.lognormal(1.2, 0.1, 200)
    first, doubled = ratio_study(prices, estimates), ratio_study(prices, 2 * estimates)
    assert doubled["median_ratio"] == approx(2 * first["median_ratio"])
    assert [doubled[name] for name in ("cod", "prd", "prb")] == approx(
        [first[name] for name in ("cod", "prd", "prb")]
    )
    assert first["prb"] < 0 < first["prd"] - 1


def test_there_is_none_without_positive_prices():
    assert ratio_study(np.array([0.0, 5]), np.array([1.0, 5])) is None
