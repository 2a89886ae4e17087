"""Writing a sheet back as CSV, with columns added."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import BinaryIO

import numpy as np
import polars as pl

from app.tables.cells import Body, Floats
from app.tables.names import name_key, unique_names
from app.tables.sheet import Sheet
from app.tables.table import Table

_FORMULA = r"^(?:[\t\r]|\s*[-+=@＝＋－＠])"
_SIGNED_NUMBER = r"^ *[-+]+ *$|^ *[-+][$€£¥₹]?[0-9.,][0-9.,' \xa0]*(?:[eE][-+]?[0-9]+)?[%$€£]? *$"


Added = Mapping[str, Floats | Sequence[str | None]]


def write_parts(sheet: Sheet, table: Table, add: Callable[[Table], Added], out: BinaryIO) -> None:
    """Write the sheet that `table` was read from. `add` gets each part as a table of its own."""
    for number, part in enumerate(table.parts):
        body = part.section.read()
        loaded = replace(part, chunk=part.chunk or part.typed(body))
        added = add(replace(table, rows=part.rows, parts=[loaded], kept=True))
        if not number:
            _write_header(sheet, added, out)
        _write_rows(body, added, out)


def _write_header(sheet: Sheet, added: Added, out: BinaryIO) -> None:
    """An input column that has the name of an added one is numbered: note becomes note_2."""
    ours = {name_key(name) for name in added}
    titles = [
        renamed if name_key(title) in ours else title
        for title, renamed in zip(sheet.titles, unique_names(sheet.names, added), strict=True)
    ]
    header = pl.DataFrame([[*titles, *added]], orient="row")
    header.select(_as_text(pl.all()).replace("", None)).write_csv(out, include_header=False)


def _write_rows(body: Body, added: Added, out: BinaryIO) -> None:
    # Each column, and whether it may hold a formula.
    columns = [(cells.text(), cells.words is not None) for cells in body.columns]
    for values in added.values():
        if isinstance(values, np.ndarray) and values.dtype.kind == "f":
            columns.append((pl.Series(values, nan_to_null=True), False))
        else:
            columns.append((pl.Series([text or None for text in values], dtype=pl.String), True))
    frame = pl.DataFrame({str(i): series for i, (series, _) in enumerate(columns)})
    guarded = [_as_text(pl.col(str(i))) for i, (_, risky) in enumerate(columns) if risky]
    frame.lazy().with_columns(guarded).sink_csv(out, include_header=False)


def _as_text(cell: pl.Expr) -> pl.Expr:
    """Spreadsheets show a cell that starts with an apostrophe instead of running it."""
    runs = cell.str.contains(_FORMULA) & ~cell.str.contains(_SIGNED_NUMBER)
    return pl.when(runs).then("'" + cell).otherwise(cell).name.keep()
