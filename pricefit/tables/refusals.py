"""Refusals that several formats share."""

from pricefit.errors import InvalidInputError, TooLargeError, counted
from pricefit.options.reading import MAX_COLUMNS

FORMATS = "CSV or other delimited text, xlsx, xls, Parquet, JSON or JSON Lines"


def check_size(rows: int, columns: int, max_bytes: int, share: float = 1) -> None:
    """A few bytes can describe a vast, mostly empty table. Each cell counts as a byte.

    A piece that is a `share` of its file may take that share of the limit.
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


def wrong_column_count(names: int, columns: int) -> InvalidInputError:
    return InvalidInputError(
        "wrong_column_count",
        f"columns= gives {counted(names, 'name')}, but the file has {counted(columns, 'column')}.",
    )


def damaged(kind: str) -> InvalidInputError:
    return InvalidInputError(
        "damaged_file", f"This {kind} file is damaged or cut short. Save it again."
    )
