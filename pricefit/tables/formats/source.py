"""What the reader of each format hands over, and the refusals that they share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from pricefit.errors import InvalidInputError, Notice, TooLargeError
from pricefit.options.reading import MAX_COLUMNS, DecimalMark
from pricefit.tables.cells import SAMPLE_ROWS, Cells, RawChunk
from pricefit.tables.layout.header import Header
from pricefit.tables.types.number import shown_marks

FORMATS = "CSV or other delimited text, xlsx, xls, Parquet, JSON or JSON Lines"

Loads = Sequence[Callable[[], RawChunk]]
"""Each reads some of a file's rows, and can be pickled if the file's content can."""


class Layout(BaseModel):
    """How a file was read."""

    model_config = ConfigDict(frozen=True)

    format: Literal["csv", "xlsx", "xls", "parquet", "json", "jsonl", "frame"] = Field(
        description="`csv` stands for any delimited or space-aligned text."
    )
    gzip: bool = False
    encoding: str | None = None
    delimiter: str | None = Field(default=None, description="Null for a single column.")
    sheet: str | None = None
    sheets: list[str] | None = Field(default=None, description="All sheets of the workbook.")
    skip_rows: int = Field(default=0, description="Rows above the header.")
    header: bool = Field(default=True, description="Whether the file has a header.")


@dataclass(frozen=True)
class Source:
    layout: Layout
    header: Header
    size: int
    """About how many bytes the table takes."""
    split: Callable[[int], Loads]
    """The rows in one or more chunks of about so many bytes."""
    marks: set[DecimalMark]
    """The decimal marks that the first rows show beyond doubt."""
    loaded: RawChunk | None = None
    """All the rows, if they had to be read to find the columns."""
    notices: Sequence[Notice] = ()


def marks_of(columns: list[Cells]) -> set[DecimalMark]:
    """For formats that store numbers as such, the marks of those that were typed as text."""
    words = (cells.words.head(SAMPLE_ROWS) for cells in columns if cells.words is not None)
    return shown_marks(series.filter(series.str.len_bytes() < 100).to_list() for series in words)


def check_size(rows: int, columns: int, max_bytes: int, share: float = 1) -> None:
    """A few bytes can describe a vast, mostly empty table. Each cell counts as a byte.

    A chunk that is a `share` of its file may take that share of the limit.
    """
    if columns > MAX_COLUMNS:
        raise TooLargeError(
            "too_many_columns", f"The file has {columns:,} columns; the limit is {MAX_COLUMNS:,}."
        )
    if rows * columns > max_bytes * share:
        raise too_large(max_bytes)


def too_large(max_bytes: int) -> TooLargeError:
    return TooLargeError(
        "file_too_large", f"Unpacked, the file is larger than the limit of {max_bytes:,} bytes."
    )


def damaged(kind: str) -> InvalidInputError:
    return InvalidInputError(
        "damaged_file", f"This {kind} file is damaged or cut short. Save it again."
    )
