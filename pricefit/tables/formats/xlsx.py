"""What an xlsx archive shows without being loaded: its size, hidden rows and bare formulas."""

import io
import lzma
import re
import zipfile
import zlib
from collections import Counter
from dataclasses import dataclass, field
from posixpath import basename
from typing import IO
from xml.etree import ElementTree

from pricefit.errors import InvalidInputError, Notice, counted
from pricefit.tables.formats.source import FORMATS, damaged, too_large

_FAULTS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError)
# Small enough to stay in the processor's cache between unpacking and searching.
_PIECE_BYTES = 1 << 18
# These searches are several times as quick with a rare letter first.
_HIDDEN = re.compile(rb'h(?<= h)idden="(?:1|true)"')
_ROW = re.compile(rb'<(?:\w+:)?row\b[^<>]*?\sr="([0-9]+)"')
_FORMULA_VALUE = re.compile(rb"f(?<=[<:]f)(?:\s[^<>]*)?(?:/>|>[^<]*</[\w:]+>)(?:<[\w:]*v>([^<]*))?")


@dataclass
class SheetScan:
    """`formulas` counts them by their stored value: none, 0 or another."""

    has_merged_cells: bool = False
    hidden_rows: list[int] = field(default_factory=list)
    formulas: Counter[bytes] = field(default_factory=Counter)

    def add(self, xml: bytes) -> None:
        """Some whole rows. A single byte is found ten times as fast as a word."""
        self.has_merged_cells |= b"g" in xml and b"mergeCell" in xml
        if b"h" in xml:
            tags = (xml.rfind(b"<", 0, found.start()) for found in _HIDDEN.finditer(xml))
            self.hidden_rows += (int(row[1]) for at in tags if (row := _ROW.match(xml, at)))
        if b"f" in xml:
            values = (x[1] or b"" for x in _FORMULA_VALUE.finditer(xml) if not _gives_text(xml, x))
            self.formulas.update(value if value in (b"", b"0") else b"other" for value in values)

    def notices(self) -> list[Notice]:
        return _about_hidden_rows(self.hidden_rows) + _about_formulas(self.formulas)


def inspect_archive(data: bytes, max_bytes: int) -> dict[str, SheetScan]:
    """By the sheets' names. Refuses an archive that is not a sound workbook of a permitted size."""
    scans = {}
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > max_bytes:
                raise too_large(max_bytes)
            sheets = _sheet_names(archive)
            # Reading each member also proves the size that it declares.
            for member in archive.infolist():
                with archive.open(member) as part:
                    if sheet := sheets.get(basename(member.filename)):
                        scans[sheet] = _scan(part)
                    while part.read(_PIECE_BYTES):
                        pass
    except (*_FAULTS, ValueError, ElementTree.ParseError):
        raise damaged("xlsx") from None
    return scans


def _scan(sheet: IO[bytes]) -> SheetScan:
    scan, held = SheetScan(), list[bytes]()
    while piece := sheet.read(_PIECE_BYTES):
        rows, end, rest = piece.rpartition(b"row>")
        if end:
            scan.add(b"".join([*held, rows]))
            held.clear()
        held.append(rest)
    scan.add(b"".join(held))
    return scan


def _sheet_names(archive: zipfile.ZipFile) -> dict[str, str]:
    """By the name of its file, each sheet's name."""
    paths = {basename(path).lower(): path for path in archive.namelist()}
    if not {"workbook.xml", "workbook.xml.rels"} <= paths.keys():
        raise InvalidInputError(
            "unsupported_format", f"This zip file is no xlsx workbook. Send {FORMATS}."
        )
    links = ElementTree.fromstring(archive.read(paths["workbook.xml.rels"]))
    files = {link.get("Id"): basename(link.get("Target", "")) for link in links}
    return {
        files.get(link, ""): sheet.get("name", "")
        for sheet in ElementTree.fromstring(archive.read(paths["workbook.xml"])).iterfind(
            ".//{*}sheet"
        )
        for key, link in sheet.items()
        if key.endswith("}id")
    }


def _about_hidden_rows(rows: list[int]) -> list[Notice]:
    if not rows:
        return []
    message = (
        f"The sheet has {counted(len(rows), 'hidden or filtered row')}, from row {rows[0]:,}. "
        "Such rows are included: delete them, or use where=, to leave them out."
    )
    return [Notice("hidden_rows", message)]


def _about_formulas(values: Counter[bytes]) -> list[Notice]:
    """Programs that write formulas without calculating them store nothing, or 0 for all."""
    if 1 < values.total() == values[b"0"]:
        fault = f"All {values.total():,} formulas of the sheet have the stored value 0"
    elif missing := values[b""]:
        fault = f"The sheet has {counted(missing, 'formula')} with no stored value, read as blank"
    else:
        return []
    advice = "Open the workbook in a spreadsheet, recalculate it and save it."
    return [Notice("formulas_not_calculated", f"{fault}. {advice}")]


def _gives_text(xml: bytes, formula: re.Match[bytes]) -> bool:
    """A formula such as IF(A1, "x", "") may rightly store nothing."""
    return (
        b't="str"' in xml[xml.rfind(b"<", 0, xml.rfind(b"<", 0, formula.start())) : formula.start()]
    )
