import pytest
from hypothesis import given
from hypothesis import strategies as st

from pricefit.presentation.charts import axes
from pricefit.presentation.charts.bars import MOST_STEPS, waterfall
from pricefit.presentation.figures import amount, number, precision, rounded


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (474846.36, None, "474,846"),
        (-1200.0, "$", "−$1,200"),
        (12.5, "lakh", "12.5\N{NO-BREAK SPACE}lakh"),
        (0.012345, None, "0.01235"),
        (1e-7, None, "1e−07"),
        (None, "$", "–"),
    ],
)
def test_amounts(value, unit, text):
    assert amount(value, unit) == text


@given(st.lists(st.floats(-1e200, 1e200), min_size=1), st.sampled_from([axes.linear, axes.fitting]))
def test_an_axis_holds_its_values_and_has_ticks(values, kind):
    axis = kind("", values)
    assert all(0 <= at <= 100 for at in [*axis.place(values), *(at for at, _ in axis.ticks)])
    assert 2 <= len(axis.ticks) <= axes.MOST_TICKS + 1


def test_a_waterfall_steps_from_end_to_end():
    bars = waterfall(100, list({"small": -10, "large": 40}.items()))
    assert bars == [("large", 40, 0, 100), ("small", -10, 75, 25)]


def test_a_long_waterfall_still_adds_up():
    bars = waterfall(0, list({f"x{n}": n for n in range(30)}.items()))
    assert (len(bars), sum(bar.amount for bar in bars)) == (MOST_STEPS, sum(range(30)))


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (474_846.36, 66_000, "475,000"),
        (474_846.36, 950, "474,850"),
        (1.23456, 0.2, "1.23"),
        (3, 0, "3"),
    ],
)
def test_a_value_keeps_two_digits_of_its_error(value, error, text):
    assert number(rounded(value, precision(error))) == text
