"""Telling a file's format from its content, and handing it to the reader of that format."""

import gzip
import zlib
from collections.abc import Iterator
from dataclasses import replace

from pricefit.errors import InvalidInputError, Notice
from pricefit.options.reading import ReadOptions
from pricefit.tables.formats.content import BLOCK_BYTES, Content
from pricefit.tables.formats.csv import read_csv
from pricefit.tables.formats.excel import read_workbook
from pricefit.tables.formats.json import JSON_START, read_json
from pricefit.tables.formats.parquet import read_parquet
from pricefit.tables.formats.source import Source, damaged, too_large
from pricefit.tables.formats.text import first_foreign_word, text_start, to_utf8, with_line_feeds
from pricefit.tables.names import quote

_USUAL_ENCODINGS = ("ascii", "utf", "cp1252")
_MARKUP = (b"<!doctype", b"<html", b"<?xml", b"<table", b"%pdf-", b"{\\rtf")


def open_source(content: Content, options: ReadOptions, max_bytes: int) -> Source:
    packed = content.read(0, 2) == b"\x1f\x8b"
    source = _read(content.converted(_gunzip, max_bytes) if packed else content, options, max_bytes)
    header, notices = source.header, [*source.header.notices, *source.notices]
    found = {
        "gzip": packed,
        "header": header.row is not None,
        "skip_rows": header.first_data_row if header.row is None else header.row,
    }
    return replace(source, layout=source.layout.model_copy(update=found), notices=notices)


def _read(content: Content, options: ReadOptions, max_bytes: int) -> Source:
    start = content.read(0, 8)
    if not start:
        raise InvalidInputError("empty_file", "The file is empty.")
    if start.startswith(b"PK\x03\x04"):
        return read_workbook(content, "xlsx", options, max_bytes)
    if start == b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1":
        return read_workbook(content, "xls", options, max_bytes)
    if start.startswith(b"PAR1") and (
        start[4:5] == b"\x15" or content.read(content.size - 4, content.size) == b"PAR1"
    ):
        return read_parquet(content, options, max_bytes)
    content, encoding = to_utf8(content, options.encoding)
    start = content.read(text_start(content), 1024)
    if start.lstrip().lower().startswith(_MARKUP):
        raise InvalidInputError(
            "unsupported_format",
            "The file is a web page or a document, not a table. Save the table as CSV or xlsx.",
        )
    read = read_json if JSON_START.match(start) else read_csv
    source = read(with_line_feeds(content), encoding, options, max_bytes)
    if options.encoding or encoding.startswith(_USUAL_ENCODINGS):
        return source
    message = (
        f"The file was read as {encoding}, which gives {quote(first_foreign_word(content))}. If "
        "that looks wrong, name its encoding, such as encoding=cp1252, or save it as UTF-8."
    )
    return replace(source, notices=[Notice("encoding_guessed", message)])


def _gunzip(content: Content, max_bytes: int) -> Iterator[bytes]:
    try:
        with gzip.open(content.handle()) as packed:
            while block := packed.read(BLOCK_BYTES):
                if packed.tell() > max_bytes:
                    raise too_large(max_bytes)
                yield block
    except OSError, EOFError, zlib.error:
        raise damaged("gzip") from None
