"""Bytes to typed columns, and back.

`open_table` and `open_files` split files into cells, and `read_table` gives them types.
"""

from pricefit.tables.column import Column
from pricefit.tables.dates import EPOCH
from pricefit.tables.formats import CategoryFormat, DateFormat, Format, NumberFormat
from pricefit.tables.layout import Layout
from pricefit.tables.names import find_name, level_key, name_key, require_name
from pricefit.tables.sheet import RawTable, open_files, open_frame, open_table
from pricefit.tables.table import Chunk, Part, Table, read_table
from pricefit.tables.values import read_value, read_values
from pricefit.tables.where import Condition, parse_conditions
from pricefit.tables.write import Added, write_chunks

__all__ = [
    "EPOCH",
    "Added",
    "CategoryFormat",
    "Chunk",
    "Column",
    "Condition",
    "DateFormat",
    "Format",
    "Layout",
    "NumberFormat",
    "Part",
    "RawTable",
    "Table",
    "find_name",
    "level_key",
    "name_key",
    "open_files",
    "open_frame",
    "open_table",
    "parse_conditions",
    "read_table",
    "read_value",
    "read_values",
    "require_name",
    "write_chunks",
]
