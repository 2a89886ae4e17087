"""Writing a table back as CSV, with columns added."""

from collections.abc import Callable
from typing import BinaryIO

import polars as pl

from pricefit.tables.cells import RawChunk
from pricefit.tables.names import name_key, unique_names
from pricefit.tables.raw import RawTable
from pricefit.tables.table import Chunk, Table

_FORMULA = r"^(?:[\t\r]|\s*[-+=@＝＋－＠])"
_SIGNED_NUMBER = r"^ *[-+]+ *$|^ *[-+][$€£¥₹]?[0-9.,][0-9.,' \xa0]*(?:[eE][-+]?[0-9]+)?[%$€£]? *$"


def write_chunks(
    raw: RawTable, table: Table, add: Callable[[Chunk], pl.DataFrame], out: BinaryIO
) -> None:
    """Write the cells that `table` was read from. `add` gives the columns for each chunk."""
    for number, reader in enumerate(table.readers):
        chunk = reader.raw.read()
        added = add(reader.kept or reader.convert(chunk))
        if not number:
            _write_header(raw, added.columns, out)
        _write_rows(chunk, added, out)


def write_frame(frame: pl.DataFrame, out: BinaryIO) -> None:
    _write_titles(frame.columns, out)
    # By position, since polars would take a name such as ^a$ for a pattern.
    numbered = pl.DataFrame({str(i): series for i, series in enumerate(frame)})
    numbered.with_columns(_as_text(pl.col(pl.String))).write_csv(out, include_header=False)


def _write_header(raw: RawTable, added: list[str], out: BinaryIO) -> None:
    """An input column that has the name of an added one is numbered: note becomes note_2."""
    ours = {name_key(name) for name in added}
    titles = [
        renamed if name_key(title) in ours else title
        for title, renamed in zip(raw.titles, unique_names(raw.names, added), strict=True)
    ]
    _write_titles([*titles, *added], out)


def _write_titles(titles: list[str], out: BinaryIO) -> None:
    header = pl.DataFrame([titles], orient="row")
    header.select(_as_text(pl.all()).replace("", None)).write_csv(out, include_header=False)


def _write_rows(chunk: RawChunk, added: pl.DataFrame, out: BinaryIO) -> None:
    # Each column, and whether it may hold a formula.
    columns = [(cells.text(), cells.words is not None) for cells in chunk.columns]
    columns += [(series, series.dtype == pl.String) for series in added]
    frame = pl.DataFrame({str(i): series for i, (series, _) in enumerate(columns)})
    guarded = [_as_text(pl.col(str(i))) for i, (_, risky) in enumerate(columns) if risky]
    frame.lazy().with_columns(guarded).sink_csv(out, include_header=False)


def _as_text(cell: pl.Expr) -> pl.Expr:
    """Spreadsheets show a cell that starts with an apostrophe instead of running it."""
    runs = cell.str.contains(_FORMULA) & ~cell.str.contains(_SIGNED_NUMBER)
    return pl.when(runs).then("'" + cell).otherwise(cell).name.keep()
