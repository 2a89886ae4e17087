import subprocess
import sys
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from pricefit.options.reading import ReadOptions
from pricefit.tables import open_frame, read_table
from tests.tables.formats.test_other_formats import FILES, FRAME
from tests.tables.reading import plain, read


def table_of_frame(frame):
    return read_table(open_frame(frame, ReadOptions()))


@pytest.mark.parametrize(
    "frame",
    [FRAME, FRAME.lazy(), FRAME.to_pandas(), FRAME.to_pandas(use_pyarrow_extension_array=True)],
    ids=["polars", "lazy", "pandas", "pandas with arrow types"],
)
def test_a_frame_reads_as_its_file(frame):
    assert plain(table_of_frame(frame)) == read(FILES["parquet"])


def test_pandas_types():
    frame = pd.DataFrame(
        {
            "rooms": pd.array([3, None], "Int64"),
            "size": pd.array([1.5, None], "Float32"),
            "pool": pd.array([None, True], "boolean"),
            "town": pd.Categorical(["b", None]),
            "sold": pd.to_datetime(["2024-05-06 23:30", None]).tz_localize("America/New_York"),
            "month": pd.PeriodIndex(["2024-05", None], freq="M"),
            "day": [date(2024, 1, 2), None],
            "mixed": [np.int64(7), "$8"],
            "exact": [Decimal("1.25"), None],
            "tags": [[1], None],
            2024: [1, 2],
        }
    )
    assert plain(table_of_frame(frame)) == {
        "rooms": [3, None],
        "size": [1.5, None],
        "pool": [None, "true"],
        "town": ["b", None],
        "sold": ["2024-05-06", None],
        "month": ["2024-05-01", None],
        "day": ["2024-01-02", None],
        "mixed": [7, 8],
        "exact": [1.25, None],
        "tags": ["[1]", None],
        "2024": [1, 2],
    }


@pytest.mark.parametrize("library", [pd, pl])
def test_every_row_of_a_frame_is_data(library):
    frame = library.DataFrame({"a": ["x", None, "a", "Total"], "b": ["1", None, "b", "1"]})
    (chunk,) = table_of_frame(frame).chunks()
    assert chunk.row_numbers.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("library", [pd, pl])
def test_floats_are_not_copied(library):
    frame = library.DataFrame({"size": np.arange(9.0)})
    (chunk,) = table_of_frame(frame).chunks()
    assert np.shares_memory(chunk.values["size"], frame["size"].to_numpy())


def test_pandas_needs_no_pyarrow():
    program = """
import sys; sys.modules["pyarrow"] = None
import pandas as pd
from pricefit.options.reading import ReadOptions
from pricefit.tables import open_frame, read_table
frame = pd.DataFrame({"a": ["x", None], "b": pd.to_datetime(["2024-01-02"] * 2), "c": [1, 2]})
print(*(c.format.type for c in read_table(open_frame(frame, ReadOptions())).columns.values()))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "category date number\n", done.stderr
