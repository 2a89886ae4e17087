"""JSON records and JSON Lines."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

import orjson
import polars as pl

from pricefit.errors import InvalidInputError
from pricefit.options.reading import ReadOptions
from pricefit.tables.cells import Body, Cells
from pricefit.tables.content import BLOCK_BYTES, Content
from pricefit.tables.cuts import cut, line_end, with_line_feeds
from pricefit.tables.layout import Layout
from pricefit.tables.refusals import check_size
from pricefit.tables.source import Piece, Source, marks_of, named_header
from pricefit.tables.unpack import text_start

# A code fence or a comment above JSON is matched too, so that it is refused for what it is.
JSON_START = re.compile(
    rb'\s*(?:(?:```|//).*\n\s*)?(?:\{\s*["}]|\[\s*(?:[\[{\]]|[-0-9.,\s]+\]\s*$))'
)

Records = list[dict[str, Any]]
Shape = dict[str, "Shape | bool"]
"""By key: the shape of its objects, or whether it has any other value than null."""

_NULL = type(None)
_EXACT = 2**53
_DEEPEST = 3
_TWO_LINES = re.compile(rb"\s*\{[^\n]*\}[^\S\n]*\n\s*\S")
# As Python objects, records take several times the room of their text.
_GROWTH = 4
# A file within one batch is parsed once; a larger one first for its keys, and then for its values.
_BATCH_BYTES = 32 << 20


def read_json(content: Content, encoding: str, options: ReadOptions, max_bytes: int) -> Source:
    content = with_line_feeds(content)
    start = text_start(content)
    in_lines = _TWO_LINES.match(content.read(start, line_end(content, start + 1024) + 1024))
    load = partial(_lines if in_lines else _document, content)
    ranges = list(cut(content, start, _BATCH_BYTES)) if in_lines else [(start, content.size)]

    shape: Shape = {}
    count = 0
    for span in ranges:
        records = load(*span)
        count += len(records)
        _widen(shape, records, max_bytes)
        check_size(count, len(names := [".".join(path) for path in _paths(shape)]), max_bytes)
    if not names:
        raise InvalidInputError("empty_file", "The file has no records.")
    if len(ranges) > 1:
        records = load(*next(cut(content, start, BLOCK_BYTES)))
    first = _body(shape, records)

    def pieces(part_bytes: int) -> list[Piece]:
        spans = cut(content, start, part_bytes // _GROWTH + 1) if in_lines else ranges
        return [partial(_read, shape, partial(load, *span)) for span in spans]

    return Source(
        Layout(format="jsonl" if in_lines else "json", encoding=encoding),
        named_header(names, options),
        content.size,
        pieces,
        marks_of(first.columns),
        body=first if len(ranges) == 1 else None,
    )


def _lines(content: Content, start: int, end: int) -> Records:
    records = []
    for i, line in enumerate(content.read(start, end).split(b"\n")):
        if line.strip():
            record = _loads(line, content, start, i)
            if not isinstance(record, dict):
                raise _not_records(f"Line {content.lines(0, start) + i + 1:,} is not an object.")
            records.append(record)
    return records


def _document(content: Content, start: int, end: int) -> Records:
    document = _loads(content.read(start, end), content, start, 0)
    records = _unwrap(document) if isinstance(document, dict) else document
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise _not_records(f"Record {number:,} is not an object.")
    return records


def _unwrap(document: dict[str, Any]) -> list[Any]:
    """An object holds the list of records, as in {"data": [...]}, or is itself the only one."""
    lists = [v for v in document.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(lists) == 1:
        return lists[0]
    if lists or all(isinstance(value, list | dict) for value in document.values()):
        raise _not_records("The JSON object does not hold exactly one list of records.")
    return [document]


def _loads(data: bytes, content: Content, start: int, line: int) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError as error:
        # Only orjson has a fixed limit on depth; Python's own parser goes as deep as the stack.
        if "depth" in error.msg:
            raise _not_records("A value is nested too deeply.") from None
    try:
        return json.loads(data.decode())  # accepts the NaN and Infinity that Python writes
    except json.JSONDecodeError as error:
        line += content.lines(0, start) + error.lineno
        fault = f"line {line:,}, column {error.colno:,}: {error.msg}"
    except ValueError, RecursionError:
        fault = "a number that is too long or a value that is nested too deeply"
    raise InvalidInputError("invalid_json", f"The JSON cannot be read at {fault}.")


def _widen(shape: Shape, records: Records, max_bytes: int, depth: int = 1) -> None:
    """Add the records' keys. A key that holds only objects gives columns such as address.city."""
    keys = dict.fromkeys(chain.from_iterable(records))
    check_size(len(records), len(keys), max_bytes)
    for key in keys:
        if (known := shape.setdefault(key, False)) is True:
            continue
        if any(type(value) is not dict or depth == _DEEPEST for value in _values(records, key)):
            shape[key] = True
        elif objects := list(_values(records, key)):
            inner = shape[key] = known or {}
            _widen(inner, objects, max_bytes, depth + 1)


def _values(records: Records, key: str) -> Iterator[Any]:
    return (value for record in records if (value := record.get(key)) is not None)


def _paths(shape: Shape) -> Iterator[tuple[str, ...]]:
    for key, inner in shape.items():
        yield from ((key, *p) for p in _paths(inner)) if isinstance(inner, dict) else [(key,)]


def _read(shape: Shape, load: Callable[[], Records]) -> Body:
    return _body(shape, load())


def _body(shape: Shape, records: Records) -> Body:
    columns = []
    for *outer, key in _paths(shape):
        objects = records
        for step in outer:
            objects = [each.get(step) or {} for each in objects]
        columns.append(cells_of_objects([each.get(key) for each in objects]))
    return Body.of(columns, len(records))


def cells_of_objects(values: list[Any]) -> Cells:
    kinds = set(map(type, values)) - {_NULL}
    if kinds == {float}:
        return Cells.of_stored(pl.Series(values, dtype=pl.Float64))
    if kinds == {str}:
        with suppress(UnicodeEncodeError):  # half of a surrogate pair
            return Cells.of_words(pl.Series(values, dtype=pl.String))
    # A long whole number may be a code, so it keeps its digits.
    numbers = [
        v if isinstance(v, float) or (type(v) is int and -_EXACT <= v <= _EXACT) else None
        for v in values
    ]
    words = [
        None if value is None or number is not None else _text(value)
        for value, number in zip(values, numbers, strict=True)
    ]
    return Cells.of_stored(pl.Series(numbers, dtype=pl.Float64), pl.Series(words, dtype=pl.String))


def _text(value: object) -> str:
    try:
        is_json = isinstance(value, bool | list | dict)
        text = json.dumps(value, ensure_ascii=False) if is_json else str(value)
    except RecursionError:
        raise _not_records("A value is nested too deeply.") from None
    return text if text.isascii() else text.encode(errors="replace").decode()


def _not_records(fault: str) -> InvalidInputError:
    return InvalidInputError(
        "invalid_json", f'{fault} Send a list of records, such as [{{"size": 80, "price": 9}}].'
    )
