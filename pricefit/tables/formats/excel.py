"""Excel workbooks, xlsx and xls."""

import io
import subprocess
import sys
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from pricefit.errors import InvalidInputError, Notice
from pricefit.options.reading import ReadOptions
from pricefit.tables.cells import SAMPLE_ROWS, RawChunk
from pricefit.tables.formats.content import Content
from pricefit.tables.formats.frames import cells_of_objects, text_of
from pricefit.tables.formats.source import Layout, Source, check_size, damaged, marks_of, too_large
from pricefit.tables.formats.xlsx import SheetScan, inspect_archive
from pricefit.tables.layout.header import find_header
from pricefit.tables.names import find_name, quote, quote_all

Kind = Literal["xlsx", "xls"]

_PROBE = Path(__file__).with_name("memory_probe.py")
_INTERPRETER_BYTES = 1 << 29
# A workbook is loaded whole, so it has a limit even where other files have none.
_MOST_BYTES = 1 << 32
# With a password, an xlsx file is kept under this name, in the container of an xls file.
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


def read_workbook(content: Content, kind: Kind, options: ReadOptions, max_bytes: int) -> Source:
    data, max_bytes = content.read(0, content.size), min(max_bytes, _MOST_BYTES)
    if kind == "xls" and _ENCRYPTED in data:
        raise _has_password()
    about = inspect_archive(data, max_bytes) if kind == "xlsx" else {}
    if kind == "xls":
        _probe_memory(data, max_bytes)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet, notices = _choose_sheet(book, options.sheet, about)
    except PasswordError:
        raise _has_password() from None
    except (CalamineError, OSError) as error:
        raise too_large(max_bytes) if "limit exceeded" in str(error) else damaged(kind) from None
    height, width = (last + 1 for last in sheet.end or (-1, -1))
    check_size(8 * height, width, max_bytes)  # a cell takes a pointer, at the least
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, empty_as_none=True)

    # A title is often merged across the table, and would then look like its header.
    merged = sheet.merged_cell_ranges if _may_be_merged(sheet.name, about) else []
    _fill(rows, [(first, (bottom, first[1])) for first, (bottom, _) in merged])
    first_rows = rows[: (options.skip_rows or 0) + SAMPLE_ROWS]
    header = find_header([list(map(text_of, row)) for row in first_rows], options)
    start = header.first_data_row
    _fill(rows, [(first, last) for first, last in merged if first[0] >= start])

    cells = list(chain.from_iterable(rows[start:]))
    columns = [cells_of_objects(cells[at::width]) for at in range(width)]
    header.titles.extend([""] * (width - len(header.titles)))
    return Source(
        Layout(format=kind, sheet=sheet.name, sheets=book.sheet_names),
        header,
        8 * height * width,
        lambda _: [partial(_read_again, content, kind, options, max_bytes)],
        marks_of(columns),
        RawChunk.of(columns),
        notices + (about[sheet.name].notices() if sheet.name in about else []),
    )


def _read_again(content: Content, kind: Kind, options: ReadOptions, max_bytes: int) -> RawChunk:
    chunk = read_workbook(content, kind, options, max_bytes).loaded
    assert chunk is not None
    return chunk


def _fill(rows: list[list[Any]], ranges: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """Give every cell of a merged range the value of its first."""
    for (top, left), (bottom, right) in ranges:
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = rows[top][left : left + 1] * len(row[left : right + 1])


def _may_be_merged(sheet: str, about: dict[str, SheetScan]) -> bool:
    return sheet not in about or about[sheet].has_merged_cells


def _choose_sheet(
    book: CalamineWorkbook, wanted: str | None, about: dict[str, SheetScan]
) -> tuple[CalamineSheet, list[Notice]]:
    def load(name: str) -> CalamineSheet:
        # Loading the merged cells parses the sheet once more.
        return book.get_sheet_by_name(name, load_merged_cells=_may_be_merged(name, about))

    names = book.sheet_names
    if wanted is not None:
        by_position = {str(position): name for position, name in enumerate(names, 1)}
        name = find_name(wanted, names) or by_position.get(wanted.strip())
        if name is None:
            raise InvalidInputError(
                "unknown_sheet", f"There is no sheet {quote(wanted)}, only {quote_all(names)}."
            )
        return load(name), []
    grids = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    visible = [each for each in grids if each.visible == SheetVisibleEnum.Visible]
    sheets = (load(each.name) for each in visible or grids)
    sheet = max(sheets, key=lambda each: each.height * each.width, default=None)
    if sheet is None:
        raise InvalidInputError("empty_file", "The workbook has no sheets.")
    message = (
        f"Of the sheets {quote_all(names)}, the largest was read: {quote(sheet.name)}. "
        "Choose another with sheet=."
    )
    return sheet, [Notice("sheet_chosen", message)] if len(names) > 1 else []


def _probe_memory(data: bytes, max_bytes: int) -> None:
    command = [sys.executable, "-P", str(_PROBE), str(_INTERPRETER_BYTES + 4 * max_bytes)]
    status = subprocess.run(command, input=data, capture_output=True, check=False).returncode
    if status:
        raise damaged("xls") if status == 1 else too_large(max_bytes)


def _has_password() -> InvalidInputError:
    return InvalidInputError(
        "password_protected", "The workbook has a password. Save a copy without one."
    )
