"""Bytes to typed columns, and back.

`open_sheet` and `open_files` split files into cells, and `read_table` gives them types.
"""

from app.tables.column import Column
from app.tables.dates import EPOCH
from app.tables.formats import CategoryFormat, DateFormat, Format, NumberFormat
from app.tables.layout import Layout
from app.tables.names import find_name, level_key, name_key, require_name
from app.tables.sheet import Sheet, open_files, open_sheet
from app.tables.table import Chunk, Part, Table, read_table
from app.tables.values import read_value, read_values
from app.tables.where import Condition, parse_conditions
from app.tables.write import Added, write_parts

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
    "Sheet",
    "Table",
    "find_name",
    "level_key",
    "name_key",
    "open_files",
    "open_sheet",
    "parse_conditions",
    "read_table",
    "read_value",
    "read_values",
    "require_name",
    "write_parts",
]
