"""Each kind of term, on values that can be checked by eye."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pricefit.features.columns import Category, Number
from pricefit.features.design import Design
from pricefit.features.inputs import InputParser
from pricefit.features.scores import Score
from pricefit.features.terms.blanks import Blanks
from pricefit.features.terms.curves import Curves
from pricefit.features.terms.grids import Grid, Grids, KnotAxis, LevelAxis
from pricefit.features.terms.levels import Levels
from pricefit.features.terms.powers import Powers
from pricefit.features.terms.products import Products
from pricefit.features.terms.slopes import Slopes
from pricefit.tables import NumberFormat

SIZE = Number(
    name="size",
    format=NumberFormat(),
    mean=20,
    centre=10,
    has_blanks=True,
    blank_is_known=True,
    usual=(0, 40),
    lowest=0,
    highest=40,
)
TOWN = Category(name="town", levels=("a", "b"))
SCORE = Score(feature="size", low=0, high=40, warp="none", mean=20, sd=10)
RECORDS = [{"size": 5, "town": "a"}, {"size": 30, "town": "b"}, {"size": 99, "town": "b"}]
BY_TOWN = Grid(part="line", axes=(LevelAxis(feature="town"),), times="size", cells=(1,))
ALONG = Grid(part="curves", axes=(KnotAxis(feature="size", knots=(0, 20, 40)),), cells=(0, 2))


def encoded(design, rows):
    columns = design.encode(rows).times(np.eye(len(design.terms))).T
    return dict(zip(design.term_names, columns.tolist(), strict=True))


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (Powers(degree=2), {"size": [-5, 20, 89], "size^2": [25, 400, 7921]}),
        (Slopes(), {"score(size)": [-1.5, 1, 2]}),
        (Products(pairs=(("size", "size"),)), {"score(size)*score(size)": [2.25, 1, 4]}),
        (
            Curves(knots={"size": (0, 20, 40)}),
            {"size[0..20]": [0.25, 1, 1], "size[20..40]": [0, 0.5, 1]},
        ),
        (Levels(), {"town=b": [0, 1, 1]}),
        (
            Grids(grids=(BY_TOWN, ALONG)),
            {"town=b*score(size)": [0, 1, 2], "size@0": [0.75, 0, 0], "size@40": [0, 0.5, 1]},
        ),
    ],
    ids=lambda each: getattr(each, "kind", ""),
)
def test_names_and_values(kind, expected):
    design = pickle.loads(pickle.dumps(Design([SIZE, TOWN], [kind], [SCORE])))
    assert encoded(design, InputParser(design, []).from_records(RECORDS).rows) == expected


def test_a_blank_takes_the_mean_and_an_indicator():
    design = Design([SIZE], [Powers(degree=1), Blanks()])
    rows = design.unknown_rows(2)
    rows.numeric[0] = [np.nan, 12]
    assert encoded(design, rows) == {"size": [10, 2], "size=(blank)": [1, 0]}


def test_theta_in_file_units_expands_the_centred_powers():
    """1 + 2(x − 10) + 3(x − 10)² = 281 − 58x + 3x²."""
    design = Design([SIZE], [Powers(degree=2)])
    assert_allclose(design.in_file_units(np.array([1.0, 2, 3])), [281, -58, 3])
