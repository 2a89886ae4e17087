import math

import pytest

from pricefit.tables import read_value
from tests.tables.reading import column_file, plain, read, table_of


@pytest.mark.parametrize(
    "cell",
    [
        *["1 février 2022", "1er fevrier 2022", "1 févr. 2022", "mardi 1 février 2022"],
        *[
            "1. Februar 2022",
            "Dienstag, 1. Februar 2022",
            "1 de febrero de 2022",
            "1 febbraio 2022",
        ],
        *[
            "terça-feira, 1 de fevereiro de 2022",
            "1 februari 2022",
            "1 lutego 2022",
            "1. února 2022",
        ],
        *["1 февраля 2022 г.", "1 Şubat 2022", "2022. február 1.", "FÉVRIER 2022"],
    ],
)
def test_month_names_of_other_languages(cell):
    assert read(column_file([cell], ";"), delimiter=";")["x"] == ["2022-02-01"]


@pytest.mark.parametrize("cell", ["1500 set", "2000 pro", "Flat 3 May 2020", "3 Rooms 2020"])
def test_other_words_make_no_date(cell):
    assert table_of(column_file([cell]), delimiter=",").columns["x"].format.type != "date"


@pytest.mark.parametrize("name", ["miles_to_date", "Price at sale date", "kmSinceDate"])
def test_a_quantity_is_no_date_for_having_date_in_its_name(name):
    assert read(column_file(["43661", "39515"], name=name))[name] == [43661, 39515]


@pytest.mark.parametrize(
    "cell", ["9999-12-31", "1900-01-01", "0001-01-01", "30/12/1899", "1/1/1970"]
)
def test_a_placeholder_far_from_the_other_dates_is_blank(cell):
    table = table_of(column_file(["2020-01-09", cell, cell, "2024-09-18"]))
    column = table.columns["x"]
    assert plain(table)["x"] == ["2020-01-09", None, None, "2024-09-18"]
    assert (column.blanks, column.unreadable) == (2, 0)
    assert [(n.code, "row 3" in n.message) for n in column.notices] == [("placeholder_dates", True)]

    assert math.isnan(read_value(cell, column.format))
    later = table_of(column_file([cell]), learned={"x": column.format})
    assert (plain(later)["x"], next(later.chunks()).unreadable) == ([None], {})


def test_the_same_day_among_its_neighbours_is_a_date():
    cells = ["1885-03-02", "1900-01-01", "1970-01-01", "1999-05-06"]
    assert read(column_file(cells))["x"] == cells
