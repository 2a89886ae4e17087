"""JSON records and JSON Lines."""

import json
import re
from itertools import chain
from typing import Any, Literal

import numpy as np
import orjson
import polars as pl

from app.errors import InvalidInputError
from app.tables.cells import SAMPLE_ROWS, Body, Cells, check_size
from app.tables.header import Header
from app.tables.names import tidy
from app.tables.options import Layout, ReadOptions
from app.tables.source import Source, shown_marks
from app.tables.wording import counted

# A code fence or a comment above JSON is matched too, so that it is refused for what it is.
JSON_START = re.compile(
    rb'\s*(?:(?:```|//).*\n\s*)?(?:\{\s*["}]|\[\s*(?:[\[{\]]|[-0-9.,\s]+\]\s*$))'
)

_NULL = type(None)
_EXACT = 2**53
_DEEPEST = 3


def read_json(data: bytes, encoding: str, options: ReadOptions, max_bytes: int) -> Source:
    kind, records = _parse(data)
    columns = _columns(records, "", max_bytes)
    if not columns:
        raise InvalidInputError("empty_file", "The file has no records.")
    layout = Layout(format=kind, encoding=encoding)
    return named_source(layout, {key: _cells(values) for key, values in columns.items()}, options)


def named_source(layout: Layout, columns: dict[str, Cells], options: ReadOptions) -> Source:
    """For formats that name their columns themselves and have no title rows."""
    if options.columns and len(options.columns) != len(columns):
        raise InvalidInputError(
            "wrong_column_count",
            f"columns= gives {counted(len(options.columns), 'name')}, "
            f"but the file has {counted(len(columns), 'column')}.",
        )
    cells = list(columns.values())
    rows = len(cells[0].text() if cells[0].numbers is None else cells[0].numbers)
    words = [c.words.head(SAMPLE_ROWS).drop_nulls().to_list() for c in cells if c.words is not None]
    header = Header([tidy(name) for name in options.columns or columns], 0, 0)
    return Source(layout, header, Body(cells, np.arange(1, rows + 1)), shown_marks(words))


def _parse(data: bytes) -> tuple[Literal["json", "jsonl"], list[dict[str, Any]]]:
    kind: Literal["json", "jsonl"] = "json"
    first, _, rest = data.lstrip().partition(b"\n" if b"\n" in data else b"\r")
    if first.startswith(b"{") and first.rstrip().endswith(b"}") and rest.strip():
        kind = "jsonl"
        document = [_loads(line, i) for i, line in enumerate(data.splitlines()) if line.strip()]
    else:
        document = _loads(data, 0)
    if isinstance(document, dict):
        document = _unwrap(document)
    for number, record in enumerate(document, 1):
        if not isinstance(record, dict):
            raise _not_records(f"Record {number:,} is not an object.")
    return kind, document


def _unwrap(document: dict[str, Any]) -> list[Any]:
    """An object holds the list of records, as in {"data": [...]}, or is itself the only one."""
    lists = [v for v in document.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(lists) == 1:
        return lists[0]
    if lists or all(isinstance(value, list | dict) for value in document.values()):
        raise _not_records("The JSON object does not hold exactly one list of records.")
    return [document]


def _loads(data: bytes, lines_above: int) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        pass
    try:
        return json.loads(data.decode())  # accepts the NaN and Infinity that Python writes
    except json.JSONDecodeError as error:
        fault = f"line {lines_above + error.lineno:,}, column {error.colno:,}: {error.msg}"
    except (ValueError, RecursionError):
        fault = "a number that is too long or a value that is nested too deeply"
    raise InvalidInputError("invalid_json", f"The JSON cannot be read at {fault}.")


def _columns(
    records: list[dict[str, Any]], prefix: str, max_bytes: int, depth: int = 1
) -> dict[str, list[Any]]:
    """Nested objects become columns such as address.city."""
    keys = dict.fromkeys(chain.from_iterable(records))
    check_size(len(records), len(keys), max_bytes)
    columns = {}
    for key in keys:
        values = [record.get(key) for record in records]
        if depth < _DEEPEST and set(map(type, values)) - {_NULL} == {dict}:
            nested = [value or {} for value in values]
            columns.update(_columns(nested, f"{prefix}{key}.", max_bytes, depth + 1))
        else:
            columns[prefix + key] = values
        check_size(len(records), len(columns), max_bytes)
    return columns


def _cells(values: list[Any]) -> Cells:
    kinds = set(map(type, values)) - {_NULL}
    if kinds == {float}:
        return Cells.of_stored(pl.Series(values, dtype=pl.Float64))
    # A long whole number may be a code, so it keeps its digits.
    numbers = [
        v if type(v) is float or (type(v) is int and -_EXACT <= v <= _EXACT) else None
        for v in values
    ]
    words = [
        None if value is None or number is not None else _text(value)
        for value, number in zip(values, numbers, strict=True)
    ]
    return Cells.of_stored(pl.Series(numbers, dtype=pl.Float64), pl.Series(words, dtype=pl.String))


def _text(value: object) -> str:
    try:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    except RecursionError:
        raise _not_records("A value is nested too deeply.") from None
    return text if text.isascii() else text.encode(errors="replace").decode()


def _not_records(fault: str) -> InvalidInputError:
    return InvalidInputError(
        "invalid_json", f'{fault} Send a list of records, such as [{{"size": 80, "price": 9}}].'
    )
