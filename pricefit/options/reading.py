"""What a user may say about a file."""

import codecs
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

DecimalMark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy", "ymd"]
MAX_COLUMNS = 5_000
MAX_CELL_LENGTH = 131_072

_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
_DECIMALS = {"point": ".", "dot": ".", "comma": ","}
_NOT_FOR_FILES = {"idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape"}

_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class ReadOptions(BaseModel):
    """Overrides for what is otherwise detected."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    columns: list[_Name] | None = Field(
        default=None,
        min_length=1,
        max_length=MAX_COLUMNS,
        description="Column names, in order, for a file with no header.",
    )
    delimiter: str | None = Field(
        default=None,
        description="What separates the cells of a text file: one character, `tab` or `space`.",
    )
    decimal: DecimalMark | None = Field(
        default=None, description="The decimal mark: `.` for 1,234.5 or `,` for 1.234,5."
    )
    encoding: str | None = Field(
        default=None, description="The encoding of a text file, such as `utf-8` or `cp1252`."
    )
    sheet: str | None = Field(
        default=None,
        min_length=1,
        coerce_numbers_to_str=True,
        description="The sheet of a workbook: its name, or its position counting from 1.",
    )
    skip_rows: int | None = Field(
        default=None, ge=0, le=10_000, description="How many rows stand above the header."
    )
    date_order: DateOrder | None = Field(
        default=None, description="The order of day, month and year in dates such as 01/02/2024."
    )

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, value: str | None) -> str | None:
        if value is None:
            return None
        mark = _DELIMITERS.get(value.lower(), value)
        if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n\0':
            raise ValueError("give one punctuation mark, `tab` or `space`")
        return mark

    @field_validator("decimal", "date_order", mode="before")
    @classmethod
    def _in_words(cls, value: object) -> object:
        return _DECIMALS.get(value.lower(), value.lower()) if isinstance(value, str) else value

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, value: str | None) -> str | None:
        if value is None:
            return None
        try:
            "a".encode(value)
            name = codecs.lookup(value).name
        except LookupError, ValueError:
            name = "undefined"
        if name in _NOT_FOR_FILES:
            raise ValueError("give a text encoding, such as utf-8, utf-16 or cp1252")
        return name
