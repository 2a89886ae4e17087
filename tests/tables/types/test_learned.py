import math

import numpy as np
import pytest
from pydantic import TypeAdapter, ValidationError

from pricefit.tables import (
    CategoryFormat,
    DateFormat,
    Format,
    NumberFormat,
    read_value,
    read_values,
)
from tests.tables.reading import column_file, plain, read, refusal, table_of

PLAIN = NumberFormat()
POINT = NumberFormat(decimal=".")
COMMA = NumberFormat(decimal=",")
KM = NumberFormat(unit="kms")
UNREADABLE = "unreadable"


@pytest.mark.parametrize(
    ("text", "format", "expected"),
    [
        ("1.200", COMMA, 1200),
        ("1,200", COMMA, 1.2),
        ("1.5", COMMA, 1.5),
        ("1.200", POINT, 1.2),
        ("1,5", POINT, 1.5),
        ("1,200", PLAIN, 1200),
        ("१२", PLAIN, 12),
        ("$1,200", PLAIN, 1200),
        ("1200 USD", NumberFormat(unit="$"), 1200),
        ("45,000 km", KM, 45000),
        ("45000", KM, 45000),
        ("NA", KM, None),
        ("45 mi", KM, UNREADABLE),
        ("€5", NumberFormat(unit="$"), UNREADABLE),
        ("850k", PLAIN, UNREADABLE),
        ("1_000", PLAIN, UNREADABLE),
        ("inf", PLAIN, UNREADABLE),
        ("1e999", COMMA, UNREADABLE),
        ("1970-01-03", DateFormat(), 2),
        ("02/01/1970", DateFormat(order="dmy"), 1),
        ("01/13/1970", DateFormat(order="dmy"), 12),
        ("3 Jan 1970", DateFormat(), 2),
        ("1970-02-30", DateFormat(), UNREADABLE),
        ("2024", DateFormat(), UNREADABLE),
    ],
)
@pytest.mark.parametrize("others", [0, 30])
def test_a_value_reads_as_a_cell_of_a_file(text, format, expected, others):
    usual = "25/12/2020" if format.type == "date" else f"12{format.decimal or '.'}25"
    cells = [text] + [usual] * others
    chunk = next(table_of(column_file(cells), learned={"x": format}).chunks())
    if expected == UNREADABLE:
        assert chunk.unreadable == {"x": {0: text}}
        with pytest.raises(ValueError, match=text.replace("$", ".")):
            read_value(text, format)
    else:
        number = math.nan if expected is None else expected
        np.testing.assert_equal([chunk.values["x"][0], read_value(text, format)], [number] * 2)
        assert chunk.unreadable == {}


@pytest.mark.parametrize("value", ["nan", True, math.inf, 10**400], ids=lambda v: str(v)[:9])
def test_values_that_are_errors_in_a_request(value):
    with pytest.raises(ValueError, match="number"):
        read_value(value, PLAIN)
    values, reasons = read_values([1, value, None], PLAIN)
    np.testing.assert_equal(values, [1, math.nan, math.nan])
    assert list(reasons) == [1]


def test_a_batch_judges_each_value_on_its_own():
    values, reasons = read_values(["1.200", 1.2, "1.5", ""], COMMA)
    np.testing.assert_equal(values, [1200, 1.2, 1.5, math.nan])
    assert reasons == {}


def test_a_new_file_may_show_other_conventions():
    learned = {"a": POINT, "b": POINT, "c": DateFormat(order="mdy")}
    assert read("a;b;c\n76,5;1.200;01/02/2024\n1;1;13/02/2024\n", learned=learned) == {
        "a": [76.5, 1],
        "b": [1200, 1],
        "c": ["2024-02-01", "2024-02-13"],
    }


def test_columns_that_differed_in_training_keep_their_own_marks():
    learned = {"lat": POINT, "price": COMMA}
    assert read("lat;price\n52.2297;640.000\n", learned=learned)["price"] == [640000]


def test_one_bad_cell_does_not_change_the_other_rows():
    assert read(column_file(["1,200"] * 50 + ["1,5"]), learned={"x": POINT})["x"][0] == 1200
    dates = read(column_file(["2024-03-04", "01/02/2024"]), learned={"x": DateFormat()})
    assert dates["x"] == ["2024-03-04", None]


def test_an_order_that_was_never_learned_is_not_guessed():
    assert (
        refusal(column_file(["01/02/2024"]), learned={"x": DateFormat()}).code == "ambiguous_date"
    )
    with pytest.raises(ValueError, match="YYYY-MM-DD"):
        read_value("01/02/2024", DateFormat())


def test_columns_keep_their_learned_types():
    learned = {"a": PLAIN, "b": CategoryFormat(), "c": DateFormat()}
    assert read("a,b,c\nask,5,\n", learned=learned) == {"a": [None], "b": ["5"], "c": [None]}


@pytest.mark.parametrize("bad", ["3,4", "3,4,5,6", '"3,4,5'])
def test_a_ragged_row_is_unreadable_and_the_rest_is_read(bad):
    table = table_of(f"a,b,c\n1,2,x\n{bad}\n7,8,y\n", learned={"a": PLAIN, "c": CategoryFormat()})
    assert plain(table) == {"a": [1, None, 7], "b": [2, None, 8], "c": ["x", None, "y"]}
    unreadable = next(table.chunks()).unreadable
    assert list(unreadable["a"]) == list(unreadable["c"]) == [1]
    assert (table.columns["a"].blanks, table.columns["a"].unreadable) == (0, 1)


def test_a_long_last_row_does_not_hide_the_header():
    assert read("a,b\n1,x\n1,2,3,4,5\n", learned={"a": PLAIN})["a"] == [1, None]


def test_formats_survive_json_and_refuse_extras():
    formats = TypeAdapter(Format)
    for format in (KM, DateFormat(order="mdy"), CategoryFormat()):
        assert formats.validate_json(format.model_dump_json()) == format
    with pytest.raises(ValidationError):
        formats.validate_python({"type": "number", "order": "dmy"})
