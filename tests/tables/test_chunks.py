"""A table read in chunks, from one file or several, is the table that is read whole."""

import csv
import gzip
import io
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pricefit.errors import PricefitError
from pricefit.options.reading import ReadOptions
from pricefit.tables import (
    CategoryFormat,
    DateFormat,
    NumberFormat,
    open_files,
    open_table,
    read_table,
)
from tests.tables.formats.test_csv import TWINS
from tests.tables.formats.test_other_formats import FILES, parquet
from tests.tables.reading import (
    column_file,
    in_chunks,
    plain,
    raw_of,
    table_of,
    workbook,
    write_priced,
)


def outcome(content, **options):
    """All that a caller can see of a table, or its refusal."""
    try:
        table = table_of(content, **options)
    except PricefitError as error:
        return error.code, error.detail
    chunks = list(table.chunks())
    unreadable = {
        (name, chunk.row_numbers[row]): text
        for chunk in chunks
        for name, cells in chunk.unreadable.items()
        for row, text in cells.items()
    }
    columns = [replace(column, problem=str(column.problem)) for column in table.columns.values()]
    numbers = [number for chunk in chunks for number in chunk.row_numbers.tolist()]
    return table.rows, plain(table), columns, table.notices, numbers, unreadable


def assert_same_in_chunks(content, size, **options):
    whole = outcome(content, **options)
    with in_chunks(size):
        assert outcome(content, **options) == whole


@pytest.mark.parametrize("size", [1, 50])
@pytest.mark.parametrize("name", [*TWINS, *FILES])
def test_awkward_files(name, size):
    assert_same_in_chunks((TWINS | FILES)[name], size)


FAMILIES = [
    ["1", "25", "0", "-3", "1200"],
    ["1.5", "1.200", "7", "0.25"],
    ["1,5", "1.200", "1.250.000", "3"],
    ["$1,200", "$5.50", "7", "$0"],
    ["850k", "900k", "1.2M", "0"],
    ["01/02/2024", "13/02/2024", "2024-05-06"],
    ["98178", "02134", "10001"],
    ["Köln", "KÖLN", "a\nb", '15"', 'say "x"\n', ",\n,", '"', "Total"],
]
STRAYS = ["", "NA", "ask", "#DIV/0!", "1,200", "2.5", "12x3", "inf", "02/14/2024", "5 km"]
LINES = ["", "Total,1,2", "a,b,c", "1,2", "1,2,3,4", "Source: the registry", "Subtotal,3,4"]
LEARNED = {"a": NumberFormat(decimal=","), "b": DateFormat(), "c": CategoryFormat()}


@st.composite
def rows(draw):
    families = [draw(st.sampled_from(FAMILIES)) for _ in "abc"]
    cells = [
        st.sampled_from(6 * family + STRAYS[: draw(st.integers(0, 10))]) for family in families
    ]
    return draw(st.lists(st.tuples(*cells), min_size=1, max_size=30))


@settings(max_examples=60)
@given(
    rows=rows(),
    lines=st.lists(st.tuples(st.integers(1, 40), st.sampled_from(LINES)), max_size=2),
    delimiter=st.sampled_from(",;"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-16"]),
    pack=st.sampled_from([bytes, gzip.compress]),
    size=st.integers(1, 120),
    learned=st.sampled_from([None, None, LEARNED]),
)
def test_random_text(rows, lines, delimiter, line_end, encoding, pack, size, learned):
    rows = [tuple("abc"), *rows]
    for at, line in lines:
        rows.insert(at, line.split(",") if line else [])
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=line_end).writerows(rows)
    content = pack(text.getvalue().encode(encoding))
    assert_same_in_chunks(content, size, learned=learned, delimiter=delimiter)


@settings(max_examples=20)
@given(rows=rows(), size=st.integers(1, 300))
def test_random_records(rows, size):
    def stored(cell):
        return int(cell) if cell in FAMILIES[0] else cell or None

    objects = [{"a": stored(a), "in": b and {"b": b}, c[:1]: stored(c)} for a, b, c in rows]
    assert_same_in_chunks("\n".join(map(json.dumps, objects)), size)
    assert_same_in_chunks(parquet(pl.DataFrame(rows, list("abc"), orient="row")), size)


def test_keys_that_first_appear_late_in_json_lines(monkeypatch):
    monkeypatch.setattr("pricefit.tables.formats.json._BATCH_BYTES", 1)
    text = '{"a": null, "b": {"x": 1}}\n{"a": {"y": 2}}\n{"b": "z", "c": 3}\n'
    assert plain(table_of(text)) == {
        "a.y": [None, 2, None],
        "b": ['{"x": 1}', None, "z"],
        "c": [None, None, 3],
    }


def test_stray_quotes_do_not_move_a_cut_into_a_cell():
    text = "screen,note\n" + '15" wide,"one,\n2,two\n"\n17",x\n' * 5
    with in_chunks(1):
        table = table_of(text, delimiter=",")
    assert (table.kept, [len(chunk.row_numbers) for chunk in table.chunks()]) == (False, [2] * 5)
    assert plain(table)["note"] == ["one, 2,two", "x"] * 5


def test_the_last_chunk_settles_the_first():
    with in_chunks(100):
        table = table_of(column_file(["1.200"] * 99 + ["1.250.000"] * 9, ";"))
    assert table.readers[0]().values["x"][0] == 1200


def test_free_text_keeps_few_labels(monkeypatch):
    monkeypatch.setattr("pricefit.tables.types.category_column.MOST_LABELS", 3)
    text = column_file(["b", "a", "b", "c", "d", "", "a", "e"])
    assert_same_in_chunks(text, 8)
    table = table_of(text)
    column = table.columns["x"]
    assert (column.too_many_labels, column.blanks) == (True, 1)
    assert column.problem.code == "too_many_levels"
    assert plain(table)["x"] == ["b", "a", "b", "c", None, None, "a", None]


def test_a_long_column_of_ids_is_free_text(monkeypatch):
    monkeypatch.setattr("pricefit.tables.types.category_column.MOST_LABELS", 1_500)
    text = column_file(["", *(f"ref-{i}" for i in range(2_000))])
    assert_same_in_chunks(text, 5_000)
    column = table_of(text).columns["x"]
    assert (column.too_many_labels, len(column.labels), column.blanks) == (True, 99, 1)


def test_chunks_load_on_threads_and_are_written_in_order():
    text = column_file([f"{i}.50" for i in range(300)])
    with in_chunks(100):
        raw = raw_of(text)
    with ThreadPoolExecutor(2) as pool:
        chunks = pool.map(lambda read: read(), read_table(raw).readers)
    assert [x for chunk in chunks for x in chunk.values["x"]] == [i + 0.5 for i in range(300)]
    out = io.BytesIO()
    write_priced(raw, {"note": [f"n{i}" for i in range(300)]}, out)
    assert out.getvalue().decode().splitlines()[1:] == [f"{i},{i}.50,n{i}" for i in range(300)]


@pytest.mark.parametrize("write", [pl.DataFrame.write_parquet, pl.DataFrame.write_csv])
def test_an_upload_on_disk(write, tmp_path, monkeypatch):
    monkeypatch.setattr("pricefit.tables.formats.content._HELD_BYTES", 0)
    frame = pl.DataFrame({"size": range(100), "city": ["a", "b"] * 50})
    write(frame, tmp_path / "upload")
    with (tmp_path / "upload").open("rb") as file:
        whole = open_table(file, ReadOptions(), max_bytes=10**6)
        with in_chunks(100):
            cut = open_table(file, ReadOptions(), max_bytes=10**6)
        assert plain(read_table(whole)) == plain(read_table(cut)) == frame.to_dict(as_series=False)


def files(folder, *contents):
    paths = [folder / f"{name}[1]" for name in "abcde"[: len(contents)]]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return paths


def shipped(thing):
    return pickle.loads(pickle.dumps(thing))


@pytest.mark.parametrize("keep", [None, False])
def test_several_files_are_one_table(tmp_path, keep):
    paths = files(
        tmp_path,
        "city,price\nKöln,1\nBonn,2\nTotal,3\n",
        gzip.compress("Price;City\n4;Köln\n".encode("utf-16")),
        parquet(pl.DataFrame({"price": [5], "city": ["Nice"]})),
        workbook(s=[["city", "price"], ["Bonn", 6]]),
        "city,price\n",
    )
    table = read_table(open_files(paths, ReadOptions(), max_bytes=None, keep=keep))
    assert (table.kept, [len(chunk.row_numbers) for chunk in table.chunks()]) == (
        keep is None,
        [2, 1, 1, 1],
    )
    assert plain(table) == {
        "city": ["Köln", "Bonn", "Köln", "Nice", "Bonn"],
        "price": [1, 2, 4, 5, 6],
    }
    assert [chunk.row_numbers.tolist() for chunk in table.chunks()] == [[2, 3], [6], [7], [9]]


def test_chunks_and_the_one_pass_over_them_can_be_sent_elsewhere(tmp_path):
    frame = pl.DataFrame({"city": ["a", "b"] * 5_000, "price": ["$1,200", "$5"] * 5_000})
    contents = gzip.compress(frame.write_csv().encode()), parquet(frame), frame.write_ndjson()
    passes = []

    def mapper(function, items):
        passes.append(len(items))
        return [shipped(shipped(function)(shipped(item))) for item in items]

    raw = open_files(files(tmp_path, *contents), ReadOptions(), max_bytes=None, keep=False)
    table = read_table(raw, mapper=mapper)
    assert passes == [3]
    for read in table.readers:
        assert len(pickle.dumps(read)) < 3_000
        assert shipped(read)().values["price"].tolist() == [1200, 5] * 5_000


@pytest.mark.parametrize(
    ("second", "code", "cause"),
    [
        ("size,cost\n1,2\n", "different_columns", "lacks 'price' and adds 'cost'"),
        ("size,price\n1,2\n3\n4,5\n", "ragged_row", "Line 3 "),
        ("size;price\n1,5;2.000\n", "ambiguous_number", "decimal commas"),
        ("", "empty_file", "empty"),
    ],
)
def test_a_refusal_names_its_file(tmp_path, second, code, cause):
    paths = files(tmp_path, "size,price\n1,2\n", second)
    with pytest.raises(PricefitError) as caught:
        read_table(open_files(paths, ReadOptions(), max_bytes=None))
    assert caught.value.code == code
    assert caught.value.detail.startswith(str(paths[1]))
    assert cause in caught.value.detail


def test_a_file_that_is_missing_or_changes_is_refused(tmp_path):
    (path,) = files(tmp_path, "size,price\n1,2\n")
    table = read_table(open_files([path], ReadOptions(), max_bytes=None, keep=False))
    path.write_text("size,price\n10,20\n")
    with pytest.raises(PricefitError, match="changed"):
        table.readers[0]()
    with pytest.raises(PricefitError, match="cannot be read"):
        open_files([tmp_path / "none"], ReadOptions(), max_bytes=None)
