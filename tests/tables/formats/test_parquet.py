import io
import json
from datetime import datetime, time, timedelta, timezone

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.tables.reading import plain, read, refusal, table_of


def parquet(**columns):
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out, compression="zstd", store_schema="packed" not in columns)
    return out.getvalue()


@pytest.mark.parametrize("frequency", ["M", "Q", "Y", "W", "D", "h"])
def test_pandas_periods_are_their_first_days(frequency):
    """This rests on polars' extension types, which it calls unstable."""
    periods = pd.PeriodIndex(["1965-05-17 13:00", "2024-11-30 23:00"], freq=frequency)
    content = pd.DataFrame({"sold": periods}).to_parquet()
    assert read(content)["sold"] == [str(start.date()) for start in periods.start_time]


@pytest.mark.parametrize("minutes", [330, -210, 60])
def test_a_fixed_offset_keeps_the_local_day(minutes):
    """This rests on polars' POLARS_IGNORE_TIMEZONE_PARSE_ERROR."""
    zone = timezone(timedelta(minutes=minutes))
    sold = [datetime(2024, 1, 1, hour, minute, tzinfo=zone) for hour, minute in ((0, 0), (23, 59))]
    assert read(parquet(sold=sold))["sold"] == ["2024-01-01"] * 2


def test_binary_strings_durations_and_times():
    content = parquet(town=["Köln".encode()], commute=[timedelta(hours=36)], opens=[time(6)])
    assert read(content) == {"town": ["Köln"], "commute": [1.5], "opens": [0.25]}


def test_a_column_that_cannot_be_read_is_dropped_by_name():
    table = table_of(parquet(shape=[b"\x01\xff\xfe"], price=[5], parts=[[b"a"]]))
    assert (list(table.columns), plain(table)["price"]) == (["price", "parts"], [5])
    assert [(n.code, n.message[:7]) for n in table.notices] == [("column_unreadable", "'shape'")]


@pytest.mark.parametrize(
    ("column", "code"),
    [
        (pa.DictionaryArray.from_arrays(np.arange(80_000) // 40_000, ["a", "x" * 99_000]), "file"),
        (pa.array(["x" * 2_000_000]), "cell"),
        (pa.array(["x" * 140_000]), "cell"),
        (pa.ListArray.from_arrays([0, 2_000_000], np.zeros(2_000_000, np.int8)), "cell"),
    ],
    ids=["4 GB of one text", "a vast cell", "a long cell", "a vast list"],
)
def test_a_small_file_that_unpacks_to_too_much_is_refused(column, code):
    content = parquet(packed=column)
    assert len(content) < 5_000
    assert refusal(content).code == {"file": "file_too_large", "cell": "cell_too_long"}[code]


@pytest.mark.parametrize("record", [{"a": "x" * 140_000}, {"x" * 140_000: 1}], ids=["cell", "name"])
def test_json_has_the_same_limit(record):
    assert refusal(json.dumps([record])).code == "cell_too_long"
