import pytest

from tests.tables.reading import in_chunks, plain, read, table_of, workbook

HEADER = "city,size,price\n"
AUSTIN = "Austin,50,100.5\nAustin,60,120\n"
WACO = "Waco,70,90\nWaco,80,95\nWaco,30,40\n"
PRICES = [100.5, 120, 90, 95, 40]


@pytest.mark.parametrize("size", [1, 10**6])
@pytest.mark.parametrize(
    "rows",
    [
        AUSTIN + WACO + ",290,445.5\n",
        AUSTIN + WACO + ",,445.5\n",
        AUSTIN + WACO + "All,290,445.5\n",
        AUSTIN + WACO + ",290,445.5\nAverage,58,89.1\n",
        AUSTIN + "Subtotal,1,2\n" + WACO,
        AUSTIN + "Total Austin,110,220.5\n" + WACO,
        AUSTIN + "Total,110,220.5\n" + WACO + "Total,180,225\nTotal,290,445.5\n",
        AUSTIN + "Austin Total,55,220.5\n" + WACO + "Waco Total,60,225\nGrand Total,58,445.5\n",
        AUSTIN + "Zwischensumme,110,220.5\n" + WACO + ",290,445.5\n",
    ],
)
def test_totals_are_left_out_and_reported(rows, size):
    with in_chunks(size):
        table = table_of(HEADER + rows)
    assert plain(table)["price"] == PRICES
    assert {notice.code for notice in table.notices} == {"total_row"}


def test_a_total_of_nothing_but_numbers():
    rows = [[1, 10], [2, 25], [3, 30], [4, 45], [5, 50]]
    assert read(workbook(s=[["size", "price"], *rows, [15, 160]]))["size"] == [1, 2, 3, 4, 5]
    text = "size;price\n" + "1,5;1.000,50 €\n" * 5 + "7,5;5.002,50 €\n"
    assert read(text)["price"] == [1000.5] * 5


def test_a_label_to_the_right_in_a_long_file():
    rows = [f"{i},2,Austin" for i in range(3_000)]
    text = "\n".join(["size,price,city", *rows, ",6000,Austin Total", "5,3,Waco"])
    assert read(text)["price"] == [2] * 3_000 + [3]


def test_a_label_among_amounts():
    assert read("size,price\n1 m,2\n3 m,4\n2019 Total,6\n5 m,7\n")["price"] == [2, 4, 7]


@pytest.mark.parametrize(
    "text",
    [
        "size,price\n1,10\n2,20\n3,30\n",
        "size,price\n1,10\n2,20\n3,30\n6,60\n",
        HEADER + AUSTIN + WACO + "Waco,290,999\n",
        HEADER + "Austin,1e308,1\n" * 2 + "Total Wine,75,130\n" + WACO,
        HEADER + AUSTIN + "Total Wine,75,130\n" + WACO,
        "brand,price\nShell,2\nEsso,2\nTotal,4\nShell,3\nTotal,5\nEsso,1\nTotal,2\n",
    ],
)
def test_rows_that_only_resemble_totals_are_data(text):
    assert table_of(text).rows == text.count("\n") - 1
