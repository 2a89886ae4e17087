"""Tables whose answers follow by hand, through HTTP. They need no reference file or library."""

from math import comb, log, sqrt

import pytest
from pytest import approx

from tests.samples import theta_of

# Means 2.5 and 4; Sxx = 5, Sxy = 7, Syy = 10. So the slope is 7/5, and RSS = 10 − 7²/5 = 0.2.
FOUR_POINTS = {"x": [1, 2, 3, 4], "price": [2, 3, 5, 6]}
# price = 10 + 3a − b + ab/2. The columns are standardised and orthogonal, also to ab.
FACTORIAL = {"a": [-1, -1, 1, 1], "b": [-1, 1, -1, 1], "price": [8.5, 5.5, 13.5, 12.5]}
# price = 10 + 2·size + 5·rooms exactly. On size, rooms has the line 0.5 + 0.8·size.
TWO_FEATURES = {"size": [1, 2, 3, 4], "rooms": [1, 3, 2, 4], "price": [17, 29, 26, 38]}


def student_2(level):
    """With two degrees of freedom, P(|T| < t) = t/√(2 + t²)."""
    return level * sqrt(2 / (1 - level**2))


@pytest.mark.parametrize(
    "options", [{}, {"solver": "normal_equation"}, {"learning_rate": 0.5}, {"init": "random"}]
)
def test_line_and_metrics(api, options):
    model = api.train(FOUR_POINTS, **options)
    assert theta_of(model) == approx([0.5, 1.4], abs=1e-9)
    # The residuals are 0.1, −0.3, 0.3 and −0.1.
    expected = {"mse": 0.05, "mae": 0.2, "cost": 0.025, "r2": 0.98, "adjusted_r2": 0.97}
    expected |= {"mdape": (0.1 / 2 + 0.3 / 5) / 2, "f_statistic": 98}
    assert {name: model["metrics"]["train"][name] for name in expected} == approx(expected)


def test_standard_errors_and_p_values(api):
    intercept, slope = api.read(api.train(FOUR_POINTS), "coefficients")["coefficients"]
    variance = 0.2 / 2
    assert intercept["std_error"] == approx(sqrt(variance * (1 / 4 + 2.5**2 / 5)))
    assert slope["std_error"] == approx(sqrt(variance / 5))
    assert slope["p_value"] == approx(1 - sqrt(98 / (2 + 98)))
    assert slope["upper"] == approx(1.4 + student_2(0.95) * sqrt(variance / 5))


@pytest.mark.parametrize("level", [0.5, 0.8])
def test_prediction_interval(api, level):
    answer = api.ask(api.train(FOUR_POINTS), x=5, interval_level=level)
    half = student_2(level) * sqrt(0.1 * (1 + 1 / 4 + (5 - 2.5) ** 2 / 5))
    assert answer["prediction"] == approx(7.5)
    assert answer["interval"] == approx({"lower": 7.5 - half, "upper": 7.5 + half, "level": level})


def test_one_textbook_step(api):
    """From zeros the gradient is −(mean y, mean xy) = −(4, 11.75)."""
    model = api.train(FOUR_POINTS, standardize=False, learning_rate=0.1, max_iterations=1)
    assert theta_of(model) == approx([0.4, 1.175])
    assert api.read(model, "history")["cost"][0] == approx((4 + 9 + 25 + 36) / 8)


def test_each_step_closes_the_same_share_of_the_gap(api):
    """On orthonormal columns a step is θ ← θ + rate·(optimum − θ)."""
    model = api.train(FACTORIAL, learning_rate=0.1, max_iterations=20, tolerance=0)
    assert theta_of(model) == approx([(1 - 0.9**20) * best for best in (10, 3, -1)])


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({"penalty": "ridge", "alpha": 1}, [3 / 2, -1 / 2]),
        ({"penalty": "lasso", "alpha": 0.5}, [2.5, -0.5]),
        ({"penalty": "lasso", "alpha": 2}, [1, 0]),
        ({"penalty": "elastic_net", "alpha": 1}, [2.5 / 1.5, -0.5 / 1.5]),
    ],
)
def test_penalties_shrink_orthonormal_weights(api, options, weights):
    """The lasso takes its alpha off each weight's size; the ridge divides by 1 + its alpha."""
    assert theta_of(api.train(FACTORIAL, **options)) == approx([10, *weights], abs=1e-9)


def test_explanation_is_weight_times_distance_from_the_mean(api):
    model = api.train(TWO_FEATURES)
    assert theta_of(model) == approx([10, 2, 5])
    explanation = api.ask(model, size=4, rooms=2, explain=True)["explanation"]
    assert explanation["baseline"] == approx(27.5)
    assert explanation["contributions"] == approx({"size": 2 * 1.5, "rooms": 5 * -0.5})


def test_a_feature_left_out_takes_its_expected_value(api):
    answer = api.ask(api.train(TWO_FEATURES), size=4)
    assert answer["prediction"] == approx(10 + 2 * 4 + 5 * (0.5 + 0.8 * 4))


def test_a_category_prices_each_level_at_its_mean(api):
    model = api.train({"town": list("aaabbcc"), "price": [1, 2, 6, 10, 12, 20, 30]})
    assert model["theta"]["intercept"] == approx(3)
    assert model["theta"]["weights"] == approx({"town=b": 11 - 3, "town=c": 25 - 3})


def test_through_the_origin(api):
    """The slope is Σxy/Σx²."""
    assert theta_of(api.train(FOUR_POINTS, fit_intercept=False)) == approx([0, 47 / 30])


def test_a_price_that_doubles_is_a_line_in_logs(api):
    model = api.train({"x": [0, 1, 2, 3, 4], "price": [100, 200, 400, 800, 1600]}, log_target=True)
    assert theta_of(model) == approx([log(100), log(2)])
    assert api.ask(model, x=5)["prediction"] == approx(3200)


@pytest.mark.parametrize("noise", [0, 1000])
def test_an_ill_conditioned_polynomial_keeps_eight_digits(api, noise):
    """A sixth difference is zero on any quintic, so noise of that shape moves no weight."""
    difference = [(-1) ** x * comb(6, x) for x in range(21)]
    prices = [sum(x**power for power in range(6)) + noise * difference[x] for x in range(21)]
    model = api.train({"x": list(range(21)), "price": prices}, degree=5)
    assert theta_of(model) == approx([1] * 6, rel=1e-8)
    assert model["metrics"]["train"]["mse"] == approx(noise**2 * comb(12, 6) / 21, abs=1e-9)
