import gzip
import io
import json
import zipfile
from datetime import date, datetime
from pathlib import Path

import polars as pl
import pytest

from tests.tables.reading import raw_of, read, refusal, table_of, workbook

COLUMNS = {
    "city": ["Köln", "NA", None],
    "zip": [98178, 98125, 98178],
    "code": ["007", "120", "033"],
    "sold": [date(2024, 1, 2), None, date(2024, 2, 1)],
    "new": [True, False, True],
    "size": [1 / 3, 1e-12, 1.234],
    "price": ["$1,200", "$950.50", "n/a"],
}
FRAME = pl.DataFrame(COLUMNS)


def parquet(frame):
    out = io.BytesIO()
    frame.write_parquet(out)
    return out.getvalue()


FILES = {
    "csv": FRAME.write_csv(),
    "xlsx": workbook(sales=[FRAME.columns, *FRAME.rows()]),
    "parquet": parquet(FRAME),
    "json": json.dumps(FRAME.to_dicts(), default=str, indent=1),
    "jsonl": FRAME.write_ndjson(),
}


@pytest.mark.parametrize("format", FILES)
def test_every_format_gives_the_same_table(format):
    assert raw_of(FILES[format]).layout.format == format
    assert read(FILES[format]) == COLUMNS | {
        "zip": ["98178", "98125", "98178"],
        "sold": ["2024-01-02", None, "2024-02-01"],
        "new": ["true", "false", "true"],
        "price": [1200, 950.5, None],
    }


def test_stored_numbers_are_not_read_by_the_decimal_mark_of_text():
    rows = [["size"], [1.234], ["1.234"], ["2,5"]]
    assert read(workbook(s=rows), decimal=",") == {"size": [1.234, 1234, 2.5]}
    records = [{"size": size} for (size,) in rows[1:]]
    assert read(json.dumps(records), decimal=",") == {"size": [1.234, 1234, 2.5]}


def test_text_in_a_workbook_can_be_ambiguous():
    assert refusal(workbook(s=[["price"], ["640.000"]])).code == "ambiguous_number"


def test_a_workbook_with_a_title_a_margin_and_a_total():
    rows = [["Sales"], [], [None, "city", "price"], [None, "a", 1], [], [None, "b", 2]]
    book = workbook(s=[*rows, [None, "Total", 3]])
    assert read(book) == {"city": ["a", "b"], "price": [1, 2]}
    assert next(table_of(book).chunks()).row_numbers.tolist() == [4, 6]


def test_the_largest_sheet_is_read_unless_one_is_named():
    book = workbook(notes=[["a"], [1]], empty=[], sales=[["b", "c"], [2, 3]])
    assert read(book) == {"b": [2], "c": [3]}
    assert [notice.code for notice in table_of(book).notices] == ["sheet_chosen"]
    assert read(book, sheet="NOTES") == read(book, sheet="1") == {"a": [1]}
    assert "'sales'" in refusal(book, sheet="other").detail
    assert refusal(book, sheet="empty").code == "empty_file"


def test_a_far_off_cell_does_not_exhaust_memory():
    book = workbook(s=[["a"], *[[]] * 900_000, [None] * 3_000 + [1]])
    assert refusal(book).code == "file_too_large"


def test_a_wide_workbook_is_read():
    book = workbook(s=[[f"x{i}" for i in range(800)], list(range(800))])
    assert read(book)["x799"] == [799]


def test_an_xls_workbook():
    book = gzip.decompress(Path(__file__).with_name("sales.xls.gz").read_bytes())
    assert raw_of(book).layout.format == "xls"
    assert read(book) == {"city": ["Köln", "Nice"], "size": [1 / 3, 80]}


def test_unpacked_sizes_are_bounded():
    frame = pl.DataFrame({"a": [1.5] * 3_000})
    for packed in (parquet(frame), workbook(s=[["a"], *frame.rows()])):
        assert refusal(packed, max_bytes=20_000).code == "file_too_large"


def test_other_zip_files_are_refused():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("sales.csv", "a\n1\n")
    assert refusal(out.getvalue()).code == "unsupported_format"


@pytest.mark.parametrize(
    "content",
    [FILES["xlsx"][:-50], FILES["parquet"][:-50], b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(900)],
    ids=["xlsx", "parquet", "xls"],
)
def test_damaged_files_are_refused(content):
    assert refusal(content).code == "damaged_file"


def test_parquet_types():
    frame = pl.DataFrame(
        {
            "at": [datetime(2024, 5, 6, 23, 30), None],
            "tags": [[1], None],
            "kind": pl.Series(["a", "b"], dtype=pl.Categorical),
            "price": pl.Series(["1.25", "2"]).cast(pl.Decimal(9, 2)),
            "ratio": [float("nan"), 2.0],
        }
    ).with_columns(pl.col("at").dt.replace_time_zone("America/New_York"))
    assert read(parquet(frame)) == {
        "at": ["2024-05-06", None],
        "tags": ["[1]", None],
        "kind": ["a", "b"],
        "price": [1.25, 2],
        "ratio": [None, 2],
    }


def test_json_with_a_wrapper_nested_objects_missing_keys_and_nan():
    text = '{"count": 2, "data": [{"at": {"city": "a"}, "size": NaN}, {"size": 2, "price": 3}]}'
    assert read(text) == {"at.city": ["a", None], "size": [None, 2], "price": [None, 3]}
    assert next(table_of(text).chunks()).row_numbers.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"a": 1},\n]', "line 1, column 10: Illegal trailing comma"),
        ('{"a": 1}\n{"a": 2}\n{"a"}', "line 3"),
        ('```json\n[{"a": 1}]\n```', "line 1"),
        ('// exported\n{"a": 1}\n{"a": 2}', "line 1"),
        ("[[1, 2]]", "Record 1"),
        ('{"a": [1], "b": [2]}', "list of records"),
        ("[" * 9_000, "nested"),
        ('[{"a": ' + "[" * 2_000 + "]" * 2_000 + "}]", "nested"),
    ],
    ids=lambda value: value[:16],
)
def test_bad_json_is_refused_with_its_cause(text, cause):
    assert cause in refusal(text).detail


def test_half_a_surrogate_pair_in_json_is_replaced():
    assert read(rb'[{"town": "a\ud800"}, {"town": "b"}]') == {"town": ["a?", "b"]}


def test_a_tall_column_and_a_wide_row_do_not_exhaust_memory():
    book = workbook(s=[["a"] * 700, *[[]] * 900_000, [1]])
    assert refusal(book).code == "file_too_large"
