"""Reading a file into plain Python values, for tests to compare."""

import io
from datetime import date, timedelta
from unittest.mock import patch

import polars as pl
import pytest
import xlsxwriter

from pricefit.errors import PricefitError
from pricefit.options.reading import ReadOptions
from pricefit.tables import open_table, read_table, write_chunks


def in_chunks(size):
    """While it lasts, no file is kept, and chunks have about so many bytes."""
    return patch.multiple("pricefit.tables.raw", KEPT_BYTES=0, CHUNK_BYTES=size)


def raw_of(content, max_bytes=10**8, **options):
    data = content.encode() if isinstance(content, str) else content
    return open_table(io.BytesIO(data), ReadOptions(**options), max_bytes=max_bytes)


def table_of(content, *, learned=None, numeric=(), categorical=(), **options):
    raw = raw_of(content, **options)
    return read_table(raw, learned=learned, numeric=numeric, categorical=categorical)


def plain(table):
    """Each column as a list of floats, ISO dates or labels, with None for a blank."""

    def shown(column, value):
        if column.format.type == "category":
            return column.labels[value] if value >= 0 else None
        if value != value:
            return None
        if column.format.type == "date":
            return (date(1970, 1, 1) + timedelta(value)).isoformat()
        return value

    return {
        name: [shown(column, v) for chunk in table.chunks() for v in chunk.values[name].tolist()]
        for name, column in table.columns.items()
    }


def read(content, **options):
    table = table_of(content, **options)
    for column in table.columns.values():
        if column.problem:
            raise column.problem
    return plain(table)


def refusal(content, **options):
    with pytest.raises(PricefitError) as caught:
        read(content, **options)
    assert len(caught.value.detail) < 400
    return caught.value


def column_file(cells, delimiter=",", name="x"):
    """A file with these cells beside a column of row numbers."""
    quoted = (f'"{cell}"' if delimiter in cell else cell for cell in cells)
    return f"n{delimiter}{name}\n" + "".join(f"{i}{delimiter}{c}\n" for i, c in enumerate(quoted))


def workbook(**sheets):
    out = io.BytesIO()
    options = {"in_memory": True, "default_date_format": "dd/mm/yyyy"}
    with xlsxwriter.Workbook(out, options) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return out.getvalue()


def write_priced(raw, added, out):
    """Write the sheet with columns that are at hand in full."""
    done = 0

    def next_rows(chunk):
        nonlocal done
        done += (rows := len(chunk.row_numbers))
        columns = {name: values[done - rows : done] for name, values in added.items()}
        return pl.DataFrame(columns, nan_to_null=True)

    write_chunks(raw, read_table(raw, names=(), learned={}), next_rows, out)
