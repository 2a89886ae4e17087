"""Bytes to typed columns, and back.

`open_sheet` splits a file of any format into cells, and `read_table` gives them types.
"""

from app.tables.column import Column
from app.tables.formats import CategoryFormat, DateFormat, Format, NumberFormat
from app.tables.names import find_name, level_key, name_key, require_name
from app.tables.options import Layout, ReadOptions
from app.tables.sheet import Sheet, open_sheet
from app.tables.table import Chunk, Table, read_table
from app.tables.values import read_value, read_values
from app.tables.where import Condition, parse_conditions
from app.tables.write import write_priced

__all__ = [
    "CategoryFormat",
    "Chunk",
    "Column",
    "Condition",
    "DateFormat",
    "Format",
    "Layout",
    "NumberFormat",
    "ReadOptions",
    "Sheet",
    "Table",
    "find_name",
    "level_key",
    "name_key",
    "open_sheet",
    "parse_conditions",
    "read_table",
    "read_value",
    "read_values",
    "require_name",
    "write_priced",
]
