import io
import zipfile
from datetime import time, timedelta

import pytest
import xlsxwriter

from tests.tables.reading import plain, read, refusal, table_of, workbook

ROWS = [["town", "size", "price"], ["Leeds", 50, 1], [None, 60, 2], ["York", 70, 3], [None, 80, 4]]


def book_with(change, rows=ROWS, top=0):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        book.add_worksheet("cover").write(0, 0, "Sales")
        sheet = book.add_worksheet("sales")
        change(sheet, book)
        for number, row in enumerate(rows, top):
            sheet.write_row(number, 0, row)
    return out.getvalue()


def edited(content, old, new):
    """The workbook with its sheets' XML changed."""
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(out, "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(old, new))
    return out.getvalue()


def notices(content):
    return {n.code: n.message for n in table_of(content, sheet="sales").notices}


def test_merged_cells_fill_their_range():
    def merge(sheet, _):
        sheet.merge_range("A1:C1", "Sales of 2024")
        sheet.merge_range("A3:A4", "")
        sheet.merge_range("A5:A6", "")
        sheet.merge_range("A7:B7", "")
        sheet.merge_range("A9:C9", "Source: the registry")

    table = table_of(book_with(merge, [*ROWS, ["Total", None, 10]], top=1), sheet="sales")
    assert plain(table) == {
        "town": ["Leeds", "Leeds", "York", "York"],
        "size": [50, 60, 70, 80],
        "price": [1, 2, 3, 4],
    }
    assert [notice.code for notice in table.notices] == ["footnote", "total_row"]


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#FIELD!", "#BUSY!", "#DIV/0!"])
def test_errors_are_blanks(error):
    book = book_with(lambda sheet, _: sheet.write_formula("B6", "=1/0", None, "#N/A"))
    book = edited(book, b"#N/A", error.encode())
    book = edited(book, b'<c r="B6"', b'<c r="A6"><v>1</v></c><c r="B6"')
    assert read(book)["size"] == [50, 60, 70, 80, None]


def test_durations_and_times_are_days():
    def write(sheet, book):
        sheet.write_row(0, 0, ["commute", "opens"])
        sheet.write_datetime(1, 0, timedelta(hours=36), book.add_format({"num_format": "[h]:mm"}))
        sheet.write_datetime(1, 1, time(6), book.add_format({"num_format": "hh:mm"}))

    assert read(book_with(write, [])) == {"commute": [1.5], "opens": [0.25]}


def test_hidden_rows_are_included_and_reported():
    def hide(sheet, _):
        sheet.set_row(2, options={"hidden": True})
        sheet.set_column("B:B", options={"hidden": True})

    book = book_with(hide)
    assert read(book)["price"] == [1, 2, 3, 4]
    assert "1 hidden or filtered row, from row 3" in notices(book)["hidden_rows"]
    assert table_of(book, sheet="cover", columns=["a"]).notices == []


def test_a_long_sheet_is_searched_to_its_end():
    def change(sheet, _):
        sheet.merge_range("A5000:A5001", "")
        for row in range(1, 5001):
            sheet.set_row(row, options={"hidden": True})

    book = book_with(change, [ROWS[0], *ROWS[1:3] * 2500])
    assert read(book)["town"][-3:] == [None, "Leeds", "Leeds"]
    assert "5,000 hidden" in notices(book)["hidden_rows"]


def test_formulas_without_stored_values_are_reported():
    def formulas(*values):
        def write(sheet, _):
            for row, value in enumerate(values, 1):
                sheet.write_formula(row, 3, "=B2*2", None, value)

        return book_with(write)

    assert notices(formulas(100, 0)) == {}
    assert "stored value 0" in notices(formulas(0, 0))["formulas_not_calculated"]
    for nothing in (b"", b"<v/>", b"<v></v>"):
        book = edited(formulas(100, 120), b"<v>120</v>", nothing)
        assert "1 formula with no stored value" in notices(book)["formulas_not_calculated"]
    empty_text = edited(formulas(100, "x"), b"<v>x</v>", b"<v></v>")
    assert notices(empty_text) == {}


def test_a_password_is_named():
    container = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)
    content = container + "EncryptedPackage".encode("utf-16-le")
    assert refusal(content).code == "password_protected"


def test_a_long_cell_is_refused():
    book = edited(workbook(s=[["a"], ["b"], ["long"]]), b">long<", b">%s<" % (b"x" * 140_000))
    assert refusal(book).code == "cell_too_long"
