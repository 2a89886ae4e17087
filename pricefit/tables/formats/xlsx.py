"""What an xlsx archive shows without being loaded: its size, hidden rows and bare formulas."""

import io
import lzma
import re
import zipfile
import zlib
from posixpath import basename
from xml.etree import ElementTree

from pricefit.errors import InvalidInputError, Notice, counted
from pricefit.tables.formats.source import FORMATS, damaged, too_large

_FAULTS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError)
# Each finds a cell that is not plainly within Z999999, ZZ99999 or ZZZ999: 70 million at most.
# These searches are several times as quick with a plain letter first.
_CELL_OUTSIDE = [
    re.compile(rb'c(?! r="[A-Z]{1,%d}[0-9]{1,%d}")(?<=[<:]c)[\s/>]' % corner)
    for corner in ((1, 6), (2, 5), (3, 3))
]
_HIDDEN = re.compile(rb' hidden="(?:1|true)"')
_ROW = re.compile(rb'<(?:\w+:)?row\b[^<>]*?\sr="([0-9]+)"')
_FORMULA_VALUE = re.compile(rb"f(?<=[<:]f)(?:\s[^<>]*)?(?:/>|>[^<]*</[\w:]+>)(?:<[\w:]*v>([^<]*))?")


def inspect_archive(data: bytes, max_bytes: int) -> tuple[bool, dict[str, list[Notice]]]:
    """Whether a sheet may have a far-off cell, and by name what to say of each sheet.

    Refuses an archive that is not a sound workbook of a permitted size.
    """
    far, notices = False, {}
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > max_bytes:
                raise too_large(max_bytes)
            sheets = _sheet_names(archive)
            # Reading each member also proves the size that it declares.
            for member in archive.infolist():
                with archive.open(member) as part:
                    xml = part.read(member.file_size + 1)
                far = far or (b"sheetData" in xml and all(p.search(xml) for p in _CELL_OUTSIDE))
                if sheet := sheets.get(basename(member.filename)):
                    notices[sheet] = _about_hidden_rows(xml) + _about_formulas(xml)
    except (*_FAULTS, ValueError, ElementTree.ParseError):
        raise damaged("xlsx") from None
    return far, notices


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


def _about_hidden_rows(xml: bytes) -> list[Notice]:
    tags = (xml.rfind(b"<", 0, found.start()) for found in _HIDDEN.finditer(xml))
    rows = [int(row[1]) for at in tags if (row := _ROW.match(xml, at))]
    if not rows:
        return []
    message = (
        f"The sheet has {counted(len(rows), 'hidden or filtered row')}, from row {rows[0]:,}. "
        "Such rows are included: delete them, or use where=, to leave them out."
    )
    return [Notice("hidden_rows", message)]


def _about_formulas(xml: bytes) -> list[Notice]:
    """Programs that write formulas without calculating them store nothing, or 0 for all."""
    values = [found[1] for found in _FORMULA_VALUE.finditer(xml) if not _gives_text(xml, found)]
    if len(values) > 1 and set(values) == {b"0"}:
        fault = f"All {len(values):,} formulas of the sheet have the stored value 0"
    elif missing := sum(not value for value in values):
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
