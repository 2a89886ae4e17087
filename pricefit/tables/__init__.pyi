from .formats.source import Layout
from .names import (
    find_name,
    level_key,
    name_key,
    name_words,
    require_name,
    require_names,
    unique_names,
    yes_no_aliases,
)
from .raw import RawTable, open_files, open_frame, open_table, open_uploads
from .table import Chunk, Table, read_table
from .types.column import CategoryFormat, Column, DateFormat, Format, NumberFormat
from .types.date import EPOCH
from .types.values import plain_numbers, read_value, read_values, was_read_as_blank
from .types.words import MOST_WORDS, word_codes, words_in
from .where import Condition, parse_conditions
from .write import write_chunks, write_frame

__all__ = [
    "EPOCH",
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
    "plain_numbers",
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
