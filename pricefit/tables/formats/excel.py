"""Excel workbooks, xlsx and xls."""

import io
import lzma
import re
import subprocess
import sys
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Literal

import fastexcel
import polars as pl

from pricefit.errors import InvalidInputError, Notice
from pricefit.options.reading import ReadOptions
from pricefit.tables.cells import SAMPLE_ROWS, Cells, RawChunk
from pricefit.tables.formats.content import Content
from pricefit.tables.formats.source import (
    FORMATS,
    Layout,
    Source,
    check_size,
    damaged,
    marks_of,
    too_large,
)
from pricefit.tables.layout.header import find_header
from pricefit.tables.names import find_name, quote, quote_all

Kind = Literal["xlsx", "xls"]

_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError)
# Each finds a cell that is not plainly within Z999999, ZZ99999 or ZZZ999: 70 million at most.
# The search is four times as quick with a plain letter first.
_CELL_OUTSIDE = [
    re.compile(rb'c(?! r="[A-Z]{1,%d}[0-9]{1,%d}")(?<=[<:]c)[\s/>]' % corner)
    for corner in ((1, 6), (2, 5), (3, 3))
]
_PROBE = Path(__file__).with_name("memory_probe.py")
_INTERPRETER_BYTES = 1 << 29
# A workbook is loaded whole, so it has a limit even where other files have none.
_MOST_BYTES = 1 << 32


def read_workbook(content: Content, kind: Kind, options: ReadOptions, max_bytes: int) -> Source:
    data = content.read(0, content.size)
    max_bytes = min(max_bytes, _MOST_BYTES)
    if kind == "xls" or _has_far_cells(data, max_bytes):
        _probe_memory(data, kind, max_bytes)
    try:
        book = fastexcel.read_excel(data)
        sheet, notices = _choose_sheet(book, options.sheet)
        check_size(sheet.height, sheet.width, max_bytes)
        # Text rounds numbers, and floats include text that looks like a number. Only cells
        # stored as numbers or booleans can be read as booleans, which tells the two apart.
        with ThreadPoolExecutor() as pool:
            others = pool.map(partial(_load_anew, data, sheet.name), ("float", "boolean"))
            text, floats, stored = sheet.to_polars(), *others
    except fastexcel.FastExcelError, pl.exceptions.PolarsError:
        raise InvalidInputError(
            "damaged_file",
            f"This {kind} file cannot be opened: it is damaged, has a password or is no workbook.",
        ) from None

    first_rows = text.head((options.skip_rows or 0) + SAMPLE_ROWS).rows()
    head = [[cell or "" for cell in row] for row in first_rows]
    header = find_header(head, options)
    start = header.first_data_row
    columns = [
        _cells(*(series.slice(start) for series in readings))
        for readings in zip(text, floats, stored, strict=True)
    ]
    header.titles.extend([""] * (len(columns) - len(header.titles)))
    return Source(
        Layout(format=kind, sheet=sheet.name, sheets=book.sheet_names),
        header,
        8 * text.height * text.width,
        lambda _: [partial(_read_again, content, kind, options, max_bytes)],
        marks_of(columns),
        RawChunk.of(columns),
        notices,
    )


def _read_again(content: Content, kind: Kind, options: ReadOptions, max_bytes: int) -> RawChunk:
    chunk = read_workbook(content, kind, options, max_bytes).loaded
    assert chunk is not None
    return chunk


def _cells(text: pl.Series, floats: pl.Series, stored: pl.Series) -> Cells:
    is_number = stored.is_not_null() & text.cast(pl.Float64, strict=False).is_not_null()
    words = text.set(is_number, None).str.strip_suffix(" 00:00:00")
    return Cells.of_stored(floats.set(~is_number, None), words)


def _load(book: fastexcel.ExcelReader, name: str, kind: fastexcel.DType) -> fastexcel.ExcelSheet:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind)


def _load_anew(data: bytes, name: str, kind: fastexcel.DType) -> pl.DataFrame:
    """A reader serves one thread at a time."""
    return _load(fastexcel.read_excel(data), name, kind).to_polars()


def _choose_sheet(
    book: fastexcel.ExcelReader, wanted: str | None
) -> tuple[fastexcel.ExcelSheet, list[Notice]]:
    names = book.sheet_names
    if wanted is not None:
        by_position = {str(position): name for position, name in enumerate(names, 1)}
        name = find_name(wanted, names) or by_position.get(wanted.strip())
        if name is None:
            raise InvalidInputError(
                "unknown_sheet", f"There is no sheet {quote(wanted)}, only {quote_all(names)}."
            )
        return _load(book, name, "string"), []
    sheets = (_load(book, name, "string") for name in names)
    sheet = max(sheets, key=lambda s: (s.visible == "visible", s.height * s.width), default=None)
    if sheet is None:
        raise InvalidInputError("empty_file", "The workbook has no sheets.")
    message = (
        f"Of the sheets {quote_all(names)}, the largest was read: {quote(sheet.name)}. "
        "Choose another with sheet=."
    )
    return sheet, [Notice("sheet_chosen", message)] if len(names) > 1 else []


def _has_far_cells(data: bytes, max_bytes: int) -> bool:
    """Also checks that the archive is a sound workbook of a permitted size."""
    far = False
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if not any(name.lower().endswith("workbook.xml") for name in archive.namelist()):
                raise InvalidInputError(
                    "unsupported_format", f"This zip file is no xlsx workbook. Send {FORMATS}."
                )
            if sum(member.file_size for member in archive.infolist()) > max_bytes:
                raise too_large(max_bytes)
            # Reading each member also proves the size that it declares.
            for member in archive.infolist():
                with archive.open(member) as part:
                    xml = part.read(member.file_size + 1)
                far = far or (b"sheetData" in xml and all(p.search(xml) for p in _CELL_OUTSIDE))
    except (*_ZIP_FAULTS, ValueError):
        raise damaged("xlsx") from None
    return far


def _probe_memory(data: bytes, kind: str, max_bytes: int) -> None:
    command = [sys.executable, "-P", str(_PROBE), str(_INTERPRETER_BYTES + 4 * max_bytes)]
    status = subprocess.run(command, input=data, capture_output=True, check=False).returncode
    if status:
        raise damaged(kind) if status == 1 else too_large(max_bytes)
