"""Bytes to typed columns, and back.

`open_table`, `open_files` and `open_frame` give a `RawTable` of cells, which `read_table` turns
into a `Table` of typed `Chunk`s. Imports point down: formats, layout, types, cells.
"""

from pricefit.tables.cells import LONGEST_CELL
from pricefit.tables.formats.source import Layout
from pricefit.tables.names import (
    find_name,
    level_key,
    name_key,
    name_words,
    require_name,
    require_names,
    unique_names,
    yes_no_aliases,
)
from pricefit.tables.raw import RawTable, open_files, open_frame, open_table, open_uploads
from pricefit.tables.table import Chunk, Table, read_table
from pricefit.tables.types.column import CategoryFormat, Column, DateFormat, Format, NumberFormat
from pricefit.tables.types.date import EPOCH
from pricefit.tables.types.values import read_value, read_values, was_read_as_blank
from pricefit.tables.types.words import MOST_WORDS, word_codes, words_in
from pricefit.tables.where import Condition, parse_conditions
from pricefit.tables.write import write_chunks, write_frame

__all__ = [
    "EPOCH",
    "LONGEST_CELL",
    "MOST_WORDS",
    "CategoryFormat",
    "Chunk",
    "Column",
    "Condition",
    "DateFormat",
    "Format",
    "Layout",
    "NumberFormat",
    "RawTable",
    "Table",
    "find_name",
    "level_key",
    "name_key",
    "name_words",
    "open_files",
    "open_frame",
    "open_table",
    "open_uploads",
    "parse_conditions",
    "read_table",
    "read_value",
    "read_values",
    "require_name",
    "require_names",
    "unique_names",
    "was_read_as_blank",
    "word_codes",
    "words_in",
    "write_chunks",
    "write_frame",
    "yes_no_aliases",
]
