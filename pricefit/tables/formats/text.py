"""Text as UTF-8 with line feeds, cut into ranges of whole rows."""

import codecs
import re
from collections.abc import Iterator

import chardet
import numpy as np

from pricefit.errors import InvalidInputError
from pricefit.parallel import in_parallel
from pricefit.tables.formats.content import BLOCK_BYTES, Content
from pricefit.tables.formats.dialect import Dialect
from pricefit.tables.formats.source import FORMATS

_SCANNED_BYTES = 32 * BLOCK_BYTES
# What spreadsheets save: Unicode, and the code pages of Windows.
_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (*range(1250, 1259), 874, 932, 949)),
    *("gb18030", "big5"),
]
# Further than any quoted cell is expected to run.
_FAR = 1 << 20
_NEAR = 1 << 12
_HEAD_BYTES = 1 << 16
_BARE_RETURN = re.compile(rb"\r[^\n]")


def to_utf8(content: Content, encoding: str | None) -> tuple[Content, str]:
    """The text in valid UTF-8, and the encoding that it was in."""
    foreign = _first_foreign(content)
    # ASCII says nothing about the encoding. Unicode's marks and units need an even start.
    start = (foreign or 0) // 64 * 64
    if encoding is None:
        sample = content.read(start, start + BLOCK_BYTES)
        found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)
        encoding = found["encoding"]
    if encoding is None:
        raise InvalidInputError("unsupported_format", f"The file is not a table. Send {FORMATS}.")
    encoding = codecs.lookup(encoding).name
    if encoding not in ("ascii", "utf-8", "utf-8-sig"):
        return content.converted(_recode, encoding), encoding
    if foreign is not None:
        for _ in _recode(content, encoding, start):
            pass
    return content, encoding


def first_foreign_word(content: Content) -> str:
    """Of UTF-8 text, the first word that is not ASCII."""
    at = _first_foreign(content) or 0
    text = content.read(max(at - 20, 0), at + 60).decode(errors="ignore")
    word = re.search(r"\w*[^\0-\x7f](?:\w|[^\0-\x7f])*", text)
    return word[0] if word else ""


def text_start(content: Content) -> int:
    """Where UTF-8 text begins, after any byte-order marks."""
    start = 0
    while start < 30 and content.read(start, start + 3) == codecs.BOM_UTF8:
        start += 3
    return start


def with_line_feeds(content: Content) -> Content:
    """Text whose lines all end in a line feed, as those of old Macs do not."""
    bare = _BARE_RETURN.search(content.read(0, _HEAD_BYTES))
    return content.converted(_unify_line_ends) if bare else content


def cut(
    content: Content, start: int, size: int, dialect: Dialect | None = None
) -> Iterator[tuple[int, int]]:
    """Ranges of about `size` bytes. With a dialect, none ends inside a quoted cell."""
    first = start
    while content.size - start > size + size // 4:
        end = line_end(content, start + size)
        while dialect and end < content.size and (quoted := _quoted(content, first, end, dialect)):
            end = line_end(content, end + quoted)
        if end == content.size:
            break
        yield start, end
        start = end
    yield start, content.size


def line_end(content: Content, at: int) -> int:
    step = _NEAR
    while block := content.read(at, at + step):
        if (found := block.find(b"\n")) >= 0:
            return at + found + 1
        at, step = at + len(block), _FAR
    return content.size


def _first_foreign(content: Content) -> int | None:
    """Where the first byte stands that is not ASCII. numpy lets other threads run."""

    def search(first: int) -> int | None:
        for number, block in enumerate(content.blocks(first, first + _SCANNED_BYTES)):
            if (codes := np.frombuffer(block, np.uint8)).max() > 127:
                return first + number * BLOCK_BYTES + int((codes > 127).argmax())
        return None

    found = in_parallel(search, range(0, content.size, _SCANNED_BYTES))
    return next((at for at in found if at is not None), None)


def _recode(content: Content, encoding: str, start: int = 0) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for block in content.blocks(start):
            start += len(block)
            yield decoder.decode(block, final=start == content.size).encode(errors="replace")
    except UnicodeError as error:
        after = len(error.object) - error.start if isinstance(error, UnicodeDecodeError) else start
        raise InvalidInputError(
            "wrong_encoding",
            f"Line {content.lines(0, start - after) + 1:,} is not valid {encoding}. "
            "Name the file's encoding, such as encoding=cp1252, or save it as UTF-8.",
        ) from None


def _unify_line_ends(content: Content) -> Iterator[bytes]:
    held = b""
    for block in content.blocks():
        text = held + block
        # The line feed that goes with these returns may be in the next block.
        end = max(len(text.rstrip(b"\r")), len(text) - 2)
        text, held = text[:end], text[end:]
        yield text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    yield b"\n" * len(held)


def _quoted(content: Content, first: int, at: int, dialect: Dialect) -> int:
    """How many bytes from `at` may be the rest of a quoted cell.

    Counting quotes from the top would be thrown by one stray inch mark. Quotes inside a cell are
    doubled, so `at` is in a cell if the nearest single quotes can open and close one.
    """
    quote, edges = dialect.quote.encode(), ("", dialect.delimiter, "\n", "\r")
    for distance in (_NEAR, _FAR):
        start = max(first, at - distance)
        text = content.read(start, at + distance)
        if quote not in text:
            continue
        if dialect.escape:
            text = re.sub(rb"\\[^\n]", b"__", text)
        text = text.replace(2 * quote, b"\xff\xff")
        opening, closing = text.rfind(quote, 0, at - start), text.find(quote, at - start)
        if opening >= 0 and closing >= 0:
            before = text[:opening].rstrip(b"\xff").rstrip(b" ")[-1:]
            after = text[closing + 1 :].lstrip(b" ")[:1]
            inside = before.decode("latin-1") in edges and after.decode("latin-1") in edges
            return start + closing + 1 - at if inside else 0
    return 0
