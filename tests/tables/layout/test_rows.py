import pytest

from pricefit.tables import CategoryFormat, NumberFormat, read_table
from tests.tables.reading import in_chunks, plain, raw_of, read, refusal, table_of, workbook

NARROW = [["size", "price"], *([50 + i, 100 + i] for i in range(10))]
WIDE = [["size", "price", "rooms"], *([70 + i, 200 + i, 3] for i in range(38))]


def text_of(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    "text",
    [
        "condition,size\nGood,100\nFair,110\nPoor,90\nAverage,120\n",
        "size\n50\n60\n70\n80\n40\n300\n",
        "condition,size\nGood,1\nSubtotal,1\nFair,2\nAs new (see note)\n",
    ],
)
def test_rows_to_be_priced_are_never_totals(text):
    learned = {"condition": CategoryFormat(), "size": NumberFormat()}
    table = read_table(raw_of(text), learned=learned, every_row=True)
    assert table.rows == text.count("\n") - 1


def test_a_wider_export_appended_to_a_text_file_is_refused_by_its_line():
    assert refusal(text_of(NARROW + WIDE)).detail.startswith("Line 12 ")


def test_a_wider_export_appended_in_a_spreadsheet_loses_no_row():
    assert len(read(workbook(s=NARROW + WIDE))["price"]) == 48
    assert len(read(text_of([[*row, ""] for row in NARROW] + WIDE))["price"]) == 48


def test_values_above_the_header_are_reported():
    table = table_of(text_of([["m2", "cost"], *NARROW[1:], *WIDE]))
    (notice,) = table.notices
    assert (table.rows, notice.code) == (38, "rows_skipped")
    assert "10 rows of values above it, from row 2" in notice.message


def test_short_first_rows_of_a_file_with_no_header_are_data():
    text = "1,2,\n3,4,\n" + "5,6,7\n" * 9
    assert read(text, columns=list("abc"))["a"] == [1, 3] + [5] * 9


def test_a_title_needs_no_notice():
    table = table_of("Sales\n2024\n\n" + text_of(WIDE))
    assert (table.rows, table.notices) == (38, [])


@pytest.mark.parametrize("size", [500, 10**7])
def test_a_cell_has_a_limit_in_characters(size):
    text = text_of(WIDE) * 20 + "1,2,{}\n"
    with in_chunks(size):
        assert plain(table_of(text.format("é" * 131_072)))["size"][-1] == 1
        error = refusal(text.format("x" * 131_073))
    assert (error.code, "row 781" in error.detail) == ("cell_too_long", True)


def test_a_vast_line_is_refused_before_it_is_parsed():
    error = refusal("a,b\n1,2\n3," + "x" * (17 << 20))
    assert (error.code, error.detail[:7]) == ("cell_too_long", "Line 3 ")


def test_long_names_are_clipped():
    assert raw_of("a" * 9_000 + ",b\n1,2\n").names == ("a" * 500, "b")
