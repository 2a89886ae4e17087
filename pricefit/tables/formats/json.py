"""JSON records and JSON Lines."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

import orjson

from pricefit.errors import InvalidInputError
from pricefit.options.reading import ReadOptions
from pricefit.tables.cells import RawChunk
from pricefit.tables.formats.content import BLOCK_BYTES, Content
from pricefit.tables.formats.frames import cells_of_objects
from pricefit.tables.formats.source import Layout, Loads, Source, check_size, marks_of
from pricefit.tables.formats.text import cut, line_end, text_start
from pricefit.tables.layout.header import named_header

# A code fence or a comment above JSON is matched too, so that it is refused for what it is.
JSON_START = re.compile(
    rb'\s*(?:(?:```|//).*\n\s*)?(?:\{\s*["}]|\[\s*(?:[\[{\]]|[-0-9.,\s]+\]\s*$))'
)

Records = list[dict[str, Any]]
Shape = dict[str, "Shape | bool"]
"""By key: the shape of its objects, or whether it has any other value than null."""

_DEEPEST = 3
_TWO_LINES = re.compile(rb"\s*\{[^\n]*\}[^\S\n]*\n\s*\S")
# As Python objects, records take several times the room of their text.
_GROWTH = 4
# A file within one batch is parsed once; a larger one first for its keys, and then for its values.
_BATCH_BYTES = 32 << 20


def read_json(content: Content, encoding: str, options: ReadOptions, max_bytes: int) -> Source:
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
    first = _chunk(shape, records)

    def split(chunk_bytes: int) -> Loads:
        spans = cut(content, start, chunk_bytes // _GROWTH + 1) if in_lines else ranges
        return [partial(_read, shape, partial(load, *span)) for span in spans]

    return Source(
        Layout(format="jsonl" if in_lines else "json", encoding=encoding),
        named_header(names, options),
        content.size,
        split,
        marks_of(first.columns),
        loaded=first if len(ranges) == 1 else None,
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


def _read(shape: Shape, load: Callable[[], Records]) -> RawChunk:
    return _chunk(shape, load())


def _chunk(shape: Shape, records: Records) -> RawChunk:
    columns = []
    for *outer, key in _paths(shape):
        objects = records
        for step in outer:
            objects = [each.get(step) or {} for each in objects]
        try:
            columns.append(cells_of_objects([each.get(key) for each in objects]))
        except RecursionError:
            raise _not_records("A value is nested too deeply.") from None
    return RawChunk.of(columns)


def _not_records(fault: str) -> InvalidInputError:
    return InvalidInputError(
        "invalid_json", f'{fault} Send a list of records, such as [{{"size": 80, "price": 9}}].'
    )
