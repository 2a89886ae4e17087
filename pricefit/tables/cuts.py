"""Cutting text into ranges of whole rows, looking only at the bytes around each cut."""

import re
from collections.abc import Iterator

from pricefit.tables.content import Content
from pricefit.tables.dialect import Dialect

# Further than any quoted cell is expected to run.
_REACH = 1 << 20
_GLANCE = 1 << 12
_HEAD_BYTES = 1 << 16
_BARE_RETURN = re.compile(rb"\r[^\n]")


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
    step = _GLANCE
    while block := content.read(at, at + step):
        if (found := block.find(b"\n")) >= 0:
            return at + found + 1
        at, step = at + len(block), _REACH
    return content.size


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

    Counting quotes would be thrown by one stray inch mark. But inside a cell quotes come in
    pairs, so the nearest odd run before must be able to open it, and the nearest after to close it.
    """
    quote, edges = dialect.quote.encode(), ("", dialect.delimiter, "\n", "\r")
    for reach in (_GLANCE, _REACH):
        start = max(first, at - reach)
        text = content.read(start, at + reach)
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
