import pytest

from pricefit.tables import NumberFormat
from tests.tables.reading import column_file, plain, read, refusal, table_of


@pytest.fixture(params=[1, 2_500], ids=["short", "long"])
def repeats(request):
    """Long columns are read in bulk, which must agree with reading cell by cell."""
    return request.param


@pytest.mark.parametrize(
    ("cells", "expected", "unit"),
    [
        (["$1,234.50", "-$5", "($7)", "$-8 ", "12"], [1234.5, -5, -7, -8, 12], "$"),
        (["₹6,95,099", "Rs. 1,20,00,000", "₹5"], [695099, 12000000, 5], "₹"),
        (["1.234,5 €", "640.000 €"], [1234.5, 640000], "€"),
        (["1 234,5", "2\xa0000", "3\u202f000\u202f000"], [1234.5, 2000, 3e6], None),
        (["CHF 1'234.50", "CHF 90.-"], [1234.5, 90], "CHF"),
        (["45,000 kms", "40 Km", "7 kms", "0"], [45000, 40, 7, 0], "kms"),
        (["76.5 m²", "80m2"], [76.5, 80], "m2"),
        (["1e3", "+.5", "5.", "−2", "１２"], [1000, 0.5, 5, -2, 12], None),
        (["1.250.000", "640.000"], [1250000, 640000], None),
        (["0,125", "1,250"], [0.125, 1.25], None),
        (["1", "NA", "-", ".", "", "nan", "#N/A", "#DIV/0!"], [1] + [None] * 7, None),
    ],
)
def test_numbers_as_typed(cells, expected, unit, repeats):
    table = table_of(column_file(cells * repeats))
    assert plain(table)["x"] == expected * repeats
    assert (table.columns["x"].format.unit, table.columns["x"].problem) == (unit, None)


@pytest.mark.parametrize(
    ("cell", "delimiter"),
    [("640.000", ";"), ("640,000", ";"), ("640.000", "\t"), ("€640.000", ","), ("640.000 km", ",")],
)
def test_an_unsettled_decimal_mark_is_asked_for(cell, delimiter, repeats):
    text = column_file(["NA", cell] * repeats, delimiter)
    error = refusal(text)
    assert error.code == "ambiguous_number"
    assert all(part in error.detail for part in (cell, "row 3", "decimal="))
    assert {read(text, decimal=mark)["x"][1] for mark in ".,"} == {640, 640000}


def test_custom_settles_a_comma_file_and_dollars():
    assert read('a,b\n1.234,"1,234"\n') == {"a": [1.234], "b": [1234]}
    assert read("a;b\n1;$1,234\n")["b"] == [1234]


def test_other_columns_settle_the_mark_and_that_is_said():
    table = table_of("size;price\n76,5;640.000\n")
    assert plain(table)["price"] == [640000]
    assert [notice.code for notice in table.columns["price"].notices] == ["decimal_assumed"]


@pytest.mark.parametrize(
    ("first", "last", "delimiter", "expected"),
    [
        ("3", "2.5", ",", [3, 2.5]),
        ("3", "2,5", ";", [3, 2.5]),
        ("640.000", "1.250.000", ";", [640000, 1250000]),
        ("640.000", "2.5", ";", [640, 2.5]),
        ("3", "inf", ",", [3, None]),
        ("3", "1e999", ",", [3, None]),
        ("98178", "02134", ",", ["98178", "02134"]),
    ],
)
def test_the_last_row_counts(first, last, delimiter, expected):
    values = read(column_file([first] * 5_000 + [last], delimiter))["x"]
    assert [values[0], values[-1]] == expected


def test_a_late_ambiguity_is_noticed():
    assert refusal(column_file(["3"] * 5_000 + ["1.200"], ";")).code == "ambiguous_number"


def test_a_stray_cell_does_not_turn_over_a_column():
    assert refusal(column_file(["1,200"] * 99 + ["12,5"])).code == "ambiguous_number"


@pytest.mark.parametrize(
    "odd", ["34 Sq. Meter", "1.2M", "2100 - 28500", "ask 2", "1,2,3", "9" * 400]
)
def test_a_tenth_of_the_cells_may_be_unreadable(odd, repeats):
    table = table_of(column_file((["1200"] * 9 + [odd]) * repeats))
    column = table.columns["x"]
    assert plain(table)["x"] == ([1200] * 9 + [None]) * repeats
    assert (column.unreadable, column.blanks) == (repeats, 0)
    assert next(table.chunks()).unreadable["x"][9] == odd
    assert "in row 11" in column.notices[0].message


@pytest.mark.parametrize(
    "cells",
    [
        ["1200"] * 8 + ["ask"],
        ["1.2M", "850k"],
        ["$5", "€6"],
        ["1200", "34 Sq. Meter"],
        ["6-Speed A/T", "8-Speed A/T", "Automatic"],
    ],
)
def test_past_a_tenth_the_column_is_text_and_says_so(cells, repeats):
    table = table_of(column_file(cells * repeats))
    assert plain(table)["x"] == cells * repeats
    assert [notice.code for notice in table.columns["x"].notices] == ["read_as_text"]


@pytest.mark.parametrize("cells", [["2 BHK", "4 Bedroom"], ["1Fam"] * 4 + ["Duplex"]])
def test_names_that_start_with_a_digit_are_text_without_a_warning(cells, repeats):
    column = table_of(column_file(cells * repeats)).columns["x"]
    assert (column.format.type, column.notices) == ("category", [])


def test_numeric_is_not_advised_where_it_would_read_few_cells():
    (notice,) = table_of(column_file(["6-Speed A/T", "8-Speed A/T"])).columns["x"].notices
    assert "numeric=" not in notice.message


def test_types_can_be_forced():
    text = "a,b\n1,2.0\nask,2\nask,3\n"
    assert read(text, numeric=["a"], categorical=["b"]) == {"a": [1, None, None], "b": list("223")}


@pytest.mark.parametrize("name", ["zip", "ZipCode", "post_code", "PLZ", "CEP", "Código Postal"])
def test_postcodes_are_categories(name):
    assert read(column_file(["98178", "98125"], name=name))[name] == ["98178", "98125"]


@pytest.mark.parametrize("name", ["zipper", "concept", "zip_median_income"])
def test_other_names_are_not_postcodes(name):
    assert read(column_file(["98178"], name=name))[name] == [98178]


@pytest.mark.parametrize(
    "cells", [["1st", "2nd"], ["1Fam"] * 19 + ["Duplex"], ["NA", "None", "A4"]]
)
def test_names_that_resemble_numbers_or_blanks(cells):
    assert read(column_file(cells))["x"] == cells


def test_levels_merge_under_their_commonest_spelling(repeats):
    cells = ["KÖLN", "Ko\u0308ln ", " Köln", "b", "B", " "] * repeats
    for ordered in (cells, cells[::-1]):
        column = table_of(column_file(ordered)).columns["x"]
        assert (column.labels, column.blanks) == (["B", "Köln"], repeats)


@pytest.mark.parametrize(
    "cell",
    [
        *["2014-10-13", "2014/10/13", "20141013T000000", "2014-10-13T23:30:00.5-05:00"],
        *["13/10/2014", "10/13/2014 1:05 PM", "13.10.2014", "13/10/14", "2014年10月13日"],
        *["13 Oct 2014", "13-OCT-14", "October 13th, 2014", "Mon, 13 Oct 2014 10:00:00 GMT"],
    ],
)
def test_dates_as_typed(cell, repeats):
    assert read(column_file([cell, "NA"] * repeats))["x"] == ["2014-10-13", None] * repeats


@pytest.mark.parametrize("cell", ["20141013", "41925"])
def test_numbers_are_dates_only_under_such_a_name(cell):
    assert read(column_file([cell], name="SaleDate"))["SaleDate"] == ["2014-10-13"]
    assert read(column_file([cell]))["x"] == [float(cell)]


def test_day_and_month_are_settled_by_the_column_or_asked_for():
    table = table_of(column_file(["01/02/2024", "13/02/2024"]))
    assert plain(table)["x"] == ["2024-02-01", "2024-02-13"]
    assert table.columns["x"].format.order == "dmy"
    text = column_file(["01/01/2024", "01/02/2024"])
    assert all(part in refusal(text).detail for part in ("01/02/2024", "row 3", "date_order=mdy"))
    assert read(text, date_order="mdy")["x"] == ["2024-01-01", "2024-01-02"]


@pytest.mark.parametrize(
    "cells", [["24-01-15"], ["13/02/2024", "02/14/2024"] + ["01/02/2024"] * 20]
)
def test_other_doubtful_dates(cells):
    assert refusal(column_file(cells)).code == "ambiguous_date"


def test_the_format_records_what_the_file_showed():
    columns = table_of("a;b;c\n1,5;3;5 km\n").columns
    assert columns["a"].format == columns["b"].format == NumberFormat(decimal=",")
    assert columns["c"].format == NumberFormat(decimal=",", unit="km")


@pytest.mark.parametrize(("cell", "unit"), [("850k", "k"), ("$850K", "$ K"), ("850 Lakh", "Lakh")])
def test_a_multiple_is_kept_as_the_unit_and_that_is_said(cell, unit, repeats):
    table = table_of(column_file([cell] * repeats))
    (notice,) = table.columns["x"].notices
    assert (plain(table)["x"][0], notice.code) == (850, "unit_kept")
    assert f"unit {unit!r}" in notice.message


@pytest.mark.parametrize("cell", ["850 km", "850 m", "850 kWh", "$850"])
def test_other_units_need_no_notice(cell):
    assert table_of(column_file([cell])).columns["x"].notices == []


@pytest.mark.parametrize("numeric", [[], ["x"]])
def test_millions_among_thousands_are_never_their_digits(numeric, repeats):
    table = table_of(column_file((["850k", "90k", "7k"] * 3 + ["1.2M"]) * repeats), numeric=numeric)
    assert plain(table)["x"] == ([850, 90, 7] * 3 + [None]) * repeats
    assert [n.code for n in table.columns["x"].notices] == ["unit_kept", "unreadable_cells"]
