import gzip
import io
import tempfile

import pytest

from pricefit.options.reading import ReadOptions
from pricefit.tables import open_table, read_table
from tests.tables.reading import plain, raw_of, read, refusal, table_of

HEADER = "city,sold,size,price\n"
ROWS = (
    "São Paulo,2024-01-15,76.5,1250000\n"
    "Köln,2024-02-03,120.25,99000\n"
    "Besançon,2024-03-25,50,310000\n"
)
CLEAN = HEADER + ROWS
EXPECTED = {
    "city": ["São Paulo", "Köln", "Besançon"],
    "sold": ["2024-01-15", "2024-02-03", "2024-03-25"],
    "size": [76.5, 120.25, 50],
    "price": [1250000, 99000, 310000],
}
TWINS = {
    "clean": CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "mac line ends": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "decomposed accents": CLEAN.replace("ö", "o\u0308"),
    "nul padding": CLEAN.replace("Köln", "Köln\0"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", " | "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "padding": CLEAN.replace(",", "  ,  "),
    "padded quotes": CLEAN.replace(",1250000", ', "1,250,000" '),
    "single quotes": "".join(f"'{line}'\n".replace(",", "','") for line in CLEAN.splitlines()),
    "aligned": CLEAN.replace(",", "   "),
    "spaces and quotes": CLEAN.replace(",", " ").replace("São Paulo", '"São Paulo"'),
    "title": "Sales, first quarter\n\n" + CLEAN,
    "padded title": "Sales,,,\n,,,\n" + CLEAN,
    "export details": "Exported,2024-04-01\nBy,Ana\n\n" + CLEAN,
    "group names": "Place,,Figures,\n" + CLEAN,
    "units": HEADER + ",,m²,EUR\n" + ROWS,
    "empty rows": "\n" + CLEAN.replace("\nKöln", "\n\n   \n,,,\nKöln") + ",,,\n\n",
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiters in rows": HEADER + ROWS.replace("\n", ",\n"),
    "trailing delimiter in header": HEADER.replace("\n", ",\n") + ROWS,
    "total": CLEAN + "Total,,246.75,1659000\n",
    "footnotes": CLEAN + "\nSource: registry,,,\nProvisional,,,\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "repeated header": CLEAN.replace("Köln", HEADER + "Köln"),
}


@pytest.mark.parametrize("twin", TWINS)
def test_an_ordinary_file_reads_as_its_clean_twin(twin):
    assert read(TWINS[twin]) == EXPECTED


@pytest.mark.parametrize(
    ("twin", "code"),
    [("total", "total_row"), ("units", "units_row"), ("repeated header", "repeated_header")],
)
def test_a_row_that_is_left_out_is_reported(twin, code):
    assert [notice.code for notice in table_of(TWINS[twin]).notices] == [code]


def test_total_is_a_value_where_other_rows_have_it():
    assert read("brand,price\nTotal,2\nShell,3\nTotal,4\n")["price"] == [2, 3, 4]


def test_a_longer_label_makes_a_total_only_among_numbers():
    assert read("size,price\n1,2\n3,4\nTotal sales,6\n")["price"] == [2, 4]
    assert read("film,price\nUp,2\nTotal Recall,6\n")["price"] == [2, 6]


def test_rows_after_a_gap_are_still_data():
    assert read("city,size\nAustin,1\n\nWaco,\n")["city"] == ["Austin", "Waco"]
    assert read("size,city\n1,a\n\nask,b\n2,c\n")["city"] == ["a", "b", "c"]


def test_comments_above_a_narrow_table():
    assert read("# sales, 2024 on\nsize,price\n1,2\n") == {"size": [1], "price": [2]}


def test_layout_and_row_numbers_count_the_rows_that_were_skipped():
    raw = raw_of(gzip.compress(b"Sales\n\nsize;price\n1;2\n\n3;4\n"))
    assert (raw.layout.gzip, raw.layout.delimiter, raw.layout.skip_rows) == (True, ";", 2)
    assert next(read_table(raw).chunks()).row_numbers.tolist() == [4, 6]


def test_export_details_above_a_table_as_narrow_as_they_are():
    assert read("Report,Sales\nRows,2\n\nsize,price\n1,2\n3,4\n") == read("size,price\n1,2\n3,4\n")


def test_names_are_cleaned_and_unique():
    raw = raw_of(",Unnamed: 0, size ,Size,size_2\n0,0,1,2,3\n1,1,4,5,6\n")
    assert raw.names == ("column_1", "Unnamed: 0", "size", "Size_3", "size_2")
    assert raw.unnamed == {"column_1", "Unnamed: 0"}


@pytest.mark.parametrize("header", ["name,1stFlr,2Story", ",a,b", "name,2019,price"])
def test_headers_that_look_a_little_like_data(header):
    assert raw_of(header + "\nx,1,2\ny,3,4\n").names[1:] == tuple(header.split(",")[1:])


def test_a_header_of_years_must_be_vouched_for():
    text = "name,2019,2020\nx,1,2\ny,3,4\n"
    assert "skip_rows=0" in refusal(text).detail
    assert read(text, skip_rows=0)["2019"] == [1, 3]


def test_row_names_from_r():
    text = '"size" "price"\n"1" 50 100\n"2" 60 120\n'
    assert read(text) == {"column_1": [1, 2], "size": [50, 60], "price": [100, 120]}
    assert raw_of(text).unnamed == {"column_1"}


def test_unquoted_commas_are_not_taken_for_row_names():
    assert refusal("size,price\n1,200,100\n2,500,120\n3,200,130\n").code == "ragged_row"


def test_a_file_with_no_header_needs_names():
    text = "2104,3,399\n1600,3,329\n"
    assert "columns=" in refusal(text).detail
    assert read(text, columns=["a", "b", "c"])["a"] == [2104, 1600]
    assert refusal(text, columns=["a", "b"]).code == "wrong_column_count"


def test_given_names_replace_a_header():
    assert read("x,y\n1,2\n", columns=["a", "b"]) == {"a": [1], "b": [2]}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["76,5", "80", "91,25"], [76.5, 80, 91.25]),
        (["76,5", "80,1"], [76.5, 80.1]),
        (["New York", "San Jose"], ["New York", "San Jose"]),
        (["1 200", "3 400"], [1200, 3400]),
    ],
)
def test_one_column(cells, expected):
    assert read("\n".join(["size", *cells])) == {"size": expected}


def test_one_column_with_a_space_in_its_name():
    assert read("living area\n1200\n1300\n") == {"living area": [1200, 1300]}
    assert read("home town\nNew York\nWaco\n") == {"home town": ["New York", "Waco"]}


@pytest.mark.parametrize("bad", ["3,4", "3,4,5,6", '"3,4,5'])
@pytest.mark.parametrize("note", ["x", '"two\nlines"'])
def test_a_ragged_row_is_refused_by_its_line(bad, note):
    error = refusal(f'a,b,c\n1,2,{note}\n{bad}\n7,8,y\n"9",8,\n')
    assert error.code == "ragged_row"
    assert error.detail.startswith("Line 3 ")


@pytest.mark.parametrize("delimiter", ",;\t ")
def test_lines_too_long_to_sample_whole(delimiter):
    mark = "," if delimiter == ";" else "."
    rows = [
        [f"x{i}" for i in range(600)],
        *([f"{i * n}{mark}5" for i in range(600)] for n in (1, 7)),
    ]
    assert read("\n".join(map(delimiter.join, rows)))["x599"] == [599.5, 4193.5]


def test_an_empty_row_under_the_header():
    assert read(HEADER + "\n" + ROWS) == EXPECTED


def test_inch_marks_are_not_quotes():
    text = 'screen,price\n15" wide,1\nnone,2\n17" wide,3\n'
    assert read(text)["screen"] == ['15" wide', "none", '17" wide']


def test_backslash_escapes():
    text = 'name,price\n"a \\"big\\", one",1\n"plain",2\n"c",3\n'
    assert read(text)["name"] == ['a "big", one', "plain", "c"]


def test_a_header_that_starts_like_compressed_data():
    assert read("x^2,y\n1,2\n") == {"x^2": [1], "y": [2]}


def test_an_accent_far_down_the_file_decides_the_encoding():
    text = "city,price\n" + "Paris,1\n" * 50_000 + "Besançon,2\nOrléans,3\n"
    assert table_of(text.encode("cp1252")).columns["city"].labels == [
        "Besançon",
        "Orléans",
        "Paris",
    ]


def test_a_guess_at_a_legacy_encoding_is_reported():
    table = table_of("city,price\nМосква,1\nКазань,2\n".encode("cp1251"))
    assert table.columns["city"].labels == ["Казань", "Москва"]
    assert [notice.code for notice in table.notices] == ["encoding_guessed"]
    assert all(part in table.notices[0].message for part in ("'Москва'", "encoding="))


@pytest.mark.parametrize("name", ["size m²", "price (£)"])
def test_a_sign_in_the_header_of_a_small_windows_file(name):
    rows = (
        f"{town},{50 + 7 * i},{i}000\n" for i, town in enumerate(["Leeds", "York", "Hull"] * 10)
    )
    assert raw_of(f"town,{name},total\n{''.join(rows)}".encode("cp1252")).names[1] == name


@pytest.mark.parametrize("shift", range(3))
def test_a_character_may_straddle_the_end_of_the_sample(shift):
    text = "x" * shift + "city,price\n" + f"{'東京' * 500},1\n" * 100
    assert raw_of(text).layout.encoding == "utf-8"


def test_overrides():
    text = "a:b\nx:y\nname:size\nЁж:1.200\n".encode("koi8-r")
    options = {"delimiter": ":", "encoding": "koi8-r", "skip_rows": 2, "decimal": "comma"}
    assert read(text, **options) == {"name": ["Ёж"], "size": [1200]}
    assert refusal(text, encoding="utf-8").detail.startswith("Line 4 ")


@pytest.mark.parametrize(
    "options",
    [{"delimiter": "ab"}, {"encoding": "rot13"}, {"encoding": "x\0"}, {"skip_rows": -1}, {"a": 1}],
)
def test_invalid_options(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ReadOptions(**options)


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"", "empty_file"),
        (b"\n \n", "empty_file"),
        (b"\xef\xbb\xbf", "empty_file"),
        (b"size,price\n", "no_rows"),
        (bytes(range(256)) * 9, "unsupported_format"),
        (b"%PDF-1.7\n1 0 obj\n", "unsupported_format"),
        (b"<html><table></table></html>", "unsupported_format"),
        (b"PK\x03\x04 cut short", "damaged_file"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged_file"),
        (b"a," * 5001 + b"\n", "too_many_columns"),
    ],
    ids=lambda value: repr(value[:16]),
)
def test_what_is_no_table_is_refused(content, code):
    assert refusal(content).code == code


@pytest.mark.parametrize(
    "content", [gzip.compress(b"a,b\n" + b"1,2\n" * 9_000), b"a," * 999 + b"b\n" * 500], ids="ab"
)
def test_the_unpacked_size_is_bounded(content):
    assert refusal(content, max_bytes=10_000).code == "file_too_large"


def test_a_large_upload_outlives_its_file():
    with tempfile.SpooledTemporaryFile(max_size=1_000) as file:
        file.write(b"rooms,price\n" + b"3,1250000.125\n" * 400_000 + b"4,2.5\n")
        raw = open_table(file, ReadOptions(), max_bytes=10**8)
    table = read_table(raw, categorical=["rooms"])
    assert table.columns["rooms"].labels == ["3", "4"]
    assert table.readers[-1]().values["price"][-1] == 2.5


def test_only_the_named_columns_are_typed():
    raw = open_table(io.BytesIO(CLEAN.encode()), ReadOptions(), max_bytes=10**6)
    assert list(plain(read_table(raw, names={"price", "city"}))) == ["city", "price"]


def test_a_wide_file_on_disk_is_parsed_in_place_below_its_title(tmp_path):
    names = [f"x{i}" for i in range(200)]
    rows = [f"{row:05}," + ",".join([f"{row}.25"] * 200) for row in range(9_000, 12_000)][::-1]
    lines = ['Sales of 12" pipes', "", ",".join(["code", *names]), *rows]
    (path := tmp_path / "wide.csv").write_bytes("\r\n".join(lines).encode())
    with path.open("rb") as file:
        table = read_table(open_table(file, ReadOptions(), max_bytes=1 << 30))
    (chunk,) = table.chunks()
    assert chunk.values["x199"].tolist() == [row + 0.25 for row in range(11_999, 8_999, -1)]
    assert chunk.row_numbers[0] == 4
    assert table.columns["code"].labels[0] == "09000"
