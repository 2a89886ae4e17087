import csv
import io
from datetime import date

import numpy as np
import pytest

from tests.tables.reading import column_file, raw_of, workbook, write_priced


def written(content, **added):
    out = io.BytesIO()
    write_priced(raw_of(content), added, out)
    return list(csv.reader(io.StringIO(out.getvalue().decode(), newline="")))


def test_cells_are_written_as_typed_before_the_added_columns():
    text = "Title\n;Note;size;n\n0;Köln;76,50;1.50\n\n1;a, b;NA;2\nTotal;;76,5;3.5\n"
    assert written(text.encode("utf-16"), price=np.array([1.5, np.nan]), note=[None, "why"]) == [
        ["", "Note_2", "size", "n", "price", "note"],
        ["0", "Köln", "76,50", "1.50", "1.5", ""],
        ["1", "a, b", "NA", "2", "", "why"],
    ]


def test_a_workbook_is_written_as_it_looks():
    book = workbook(s=[["sold", "size"], [date(2024, 1, 2), 80], [None, -0.5]])
    assert written(book)[1:] == [["2024-01-02", "80"], ["", "-0.5"]]


def test_ragged_rows_keep_their_cells():
    assert written("a,b\n1,2\n3,4,5\n6\n7,8\n")[1:] == [
        ["1", "2"],
        ["3", "4,5"],
        ["6", ""],
        ["7", "8"],
    ]


@pytest.mark.parametrize("formula", ["=1+1", "+A1", "-1+A1", "@SUM(A1)", " =A1", "\t=A1"])
def test_formulas_stay_text(formula):
    header, _, row = written(column_file(["x", formula], name="=A1"), note=[None, formula])
    assert header[1] == "'=A1"
    assert row[1:] == [f"'{formula}"] * 2


@pytest.mark.parametrize("number", ["-5", "-1,200.50", "-$5", "+3", "-1e-3", "-"])
def test_negative_numbers_stay_numbers(number):
    assert written(column_file(["x", number]))[2][1] == number
