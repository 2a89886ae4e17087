"""Turn a query, JSON records or a file's rows into `Rows`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache
from itertools import compress, repeat
from operator import itemgetter
from typing import TYPE_CHECKING

import numpy as np

from pricefit.core.arrays import Ints
from pricefit.errors import InvalidInputError, Notice, clip
from pricefit.features.feature_set import FeatureSet
from pricefit.features.matching import LevelMatcher, Nameable, Value
from pricefit.features.rows import LEFT_OUT, NO_LEVEL, Rows
from pricefit.tables import (
    name_key,
    plain_numbers,
    read_value,
    read_values,
    require_name,
    was_read_as_blank,
)

if TYPE_CHECKING:
    from pricefit.tables import Chunk, Table

__all__ = ["InputParser", "Inputs", "Value"]
FEW = 8


@dataclass(slots=True)
class Inputs:
    """Rows to price, with what was noticed while reading them, by row."""

    rows: Rows
    notices: dict[int, list[Notice]] = field(default_factory=dict)
    unreadable: dict[int, InvalidInputError] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)

    def slice(self, start: int, stop: int) -> Inputs:
        def within[T](by_row: dict[int, T]) -> dict[int, T]:
            return {row - start: each for row, each in by_row.items() if start <= row < stop}

        rows = self.rows.take(slice(start, stop))
        return Inputs(rows, within(self.notices), within(self.unreadable))


class InputParser:
    """Reads inputs for one design. `ignored` names are accepted, and have no effect."""

    def __init__(
        self, design: FeatureSet, ignored: Iterable[str], nameable: Nameable | None = None
    ) -> None:
        self._design = design
        self._positions = design.position
        self._matchers = [LevelMatcher(x, nameable) for x in design.categories]
        self._formats = [feature.format for feature in design.numeric]
        self._by_key: dict[str, int | None] = dict.fromkeys(map(name_key, ignored))
        self._by_key |= {name_key(name): at for name, at in self._positions.items()}
        self._plan = lru_cache(64)(self._find_numbers)

    def from_queries(self, queries: Sequence[Collection[tuple[str, str]]]) -> Inputs:
        """A row for each list of names and values. An empty value is left out."""
        design = self._design
        numeric = [[LEFT_OUT] * len(design.numeric) for _ in queries]
        codes = [[NO_LEVEL] * design.code_count for _ in queries]
        notices, unreadable = {}, {}
        for row, pairs in enumerate(queries):
            try:
                rest = self._read_numbers(pairs, numeric[row]) if len(pairs) > FEW else pairs
                if noticed := self._read_query(rest, numeric[row], codes[row]):
                    notices[row] = noticed
            except InvalidInputError as error:
                unreadable[row] = error
        return Inputs(Rows(np.array(numeric).T, np.array(codes, np.int32).T), notices, unreadable)

    def from_records(self, records: Sequence[Mapping[str, Value]]) -> Inputs:
        """A row per record. A missing key or null is left out, and so is a name that is no feature.

        One that looks like a misspelt feature is refused, as its price would be wrong unnoticed.
        """
        inputs = Inputs(self._design.unknown_rows(len(records)))
        given = np.zeros((len(self._positions), len(records)), bool)
        for name, values, where in _columns(records):
            if name_key(name) not in self._by_key and not self._is_misspelt(name):
                inputs.ignored.append(name)
                continue
            at = self._position(name)
            if at is None:
                continue
            if given[at, where].any():
                raise _given_twice(self._design.features[at].name)
            given[at, where] = True
            try:
                self._read_values(inputs, at, values, where)
            except TypeError:
                # Checking every value's type first would cost as much as reading them.
                flat = list(values)
                for row, value in enumerate(values):
                    if isinstance(value, list | dict):
                        error, flat[row] = _unreadable(name, value, "give one number or text"), None
                        inputs.unreadable.setdefault(int(where[row]), error)
                self._read_values(inputs, at, flat, where)
        return inputs

    def from_chunk(self, table: Table, chunk: Chunk) -> Inputs:
        """Some rows of a file. A feature with no column is left out."""
        count = len(self._design.numeric)
        columns = self.match(table.columns)
        inputs = Inputs(self._design.unknown_rows(len(chunk.row_numbers)))
        if chunk.notices:
            inputs.notices[0] = list(chunk.notices)
        for name, at in columns.items():
            if at < count:
                inputs.rows.numeric[at] = chunk.values[name]
            else:
                labels = [*table.columns[name].labels, ""]
                everywhere = np.arange(len(inputs.rows))
                self._set_levels(inputs, at - count, labels, chunk.values[name], everywhere)
            for row, text in chunk.unreadable.get(name, {}).items():
                if row not in chunk.ragged and (notice := self._as_blank(at, text)):
                    inputs.notices.setdefault(row, []).append(notice)
                    continue
                reason = f"it cannot be read as this model's {self._design.features[at].type}"
                inputs.unreadable.setdefault(row, _unreadable(name, text, reason))
        return inputs

    def match(self, names: Iterable[str]) -> dict[str, int]:
        """The position of the feature that each name stands for, if it stands for one."""
        keys = {name: name_key(name) for name in names}
        found = {name: at for name in keys if (at := self._by_key.get(keys[name])) is not None}
        # Exports turn sale_date into "Sale Date"; a file's other columns are never refused.
        taken = set(found.values())
        loosely = {_joined(name): at for name, at in self._positions.items() if at not in taken}
        for name, key in keys.items():
            if key not in self._by_key and _joined(name) in loosely:
                found[name] = loosely.pop(_joined(name))
        return found

    def _read_numbers(
        self, pairs: Collection[tuple[str, str]], numeric: list[float]
    ) -> Iterable[tuple[str, str]]:
        """All the plain numbers at once, which is several times quicker. Returns what is left."""
        names, texts = zip(*pairs, strict=True)
        is_number, is_other, positions = self._plan(names)
        if (numbers := plain_numbers(list(compress(texts, is_number)))) is None:
            return pairs
        for at, number in zip(positions, numbers, strict=True):
            numeric[at] = number
        return compress(pairs, is_other)

    def _find_numbers(self, names: Sequence[str]) -> tuple[list[bool], list[bool], list[int]]:
        """Which names are of numbers with decimal points, given once; the rest; and positions."""
        found = [self._by_key.get(name_key(name), -1) for name in names]
        plain = {at for at, x in enumerate(self._design.numbers) if x.format.decimal != ","}
        once = {at for at, count in Counter(found).items() if count == 1} & plain
        positions = [at for at in found if at in once and at is not None]
        return [at in once for at in found], [at not in once for at in found], positions

    def _read_query(
        self, pairs: Iterable[tuple[str, str]], numeric: list[float], codes: list[int]
    ) -> list[Notice]:
        design, count = self._design, len(numeric)
        noticed, given = [], set()
        for name, text in pairs:
            at = self._positions.get(name)
            if (at is None and (at := self._position(name)) is None) or not text.strip():
                continue
            if at in given:
                raise _given_twice(design.features[at].name)
            given.add(at)
            if at < count:
                try:
                    numeric[at] = read_value(text, self._formats[at])
                except ValueError as reason:
                    if not (notice := self._as_blank(at, text)):
                        raise _unreadable(name, text, str(reason)) from None
                    numeric[at] = np.nan
                    noticed.append(notice)
            else:
                found, notice = self._matchers[at - count].match(text)
                codes[design.code_slices[at - count]] = found
                if notice:
                    noticed.append(notice)
        return noticed

    def _is_misspelt(self, name: str) -> bool:
        names = [_joined(each)[:100] for each in self._positions]
        return bool(get_close_matches(_joined(name)[:100], names, n=1, cutoff=0.75))

    def _as_blank(self, at: int, value: Value) -> Notice | None:
        """An unreadable value is a blank, and no error, if its like was one in training."""
        feature = self._design.numeric[at]
        if not was_read_as_blank(value, feature.format):
            return None
        message = f"{feature.name}={clip(value)} cannot be read, and counts as a blank."
        return Notice("read_as_blank", message)

    def _position(self, name: str) -> int | None:
        if (key := name_key(name)) not in self._by_key:
            require_name(name, list(self._positions), "feature")
        return self._by_key[key]

    def _read_values(self, inputs: Inputs, at: int, values: Sequence[Value], where: Ints) -> None:
        numeric = self._design.numeric
        if at < len(numeric):
            inputs.rows.numeric[at, where], reasons = read_values(values, numeric[at].format)
            for row, reason in reasons.items():
                if notice := self._as_blank(at, values[row]):
                    inputs.notices.setdefault(int(where[row]), []).append(notice)
                    continue
                error = _unreadable(numeric[at].name, values[row], reason)
                inputs.unreadable.setdefault(int(where[row]), error)
            return
        # The type is part of the key because True == 1.
        typed = list(zip(map(type, values), values, strict=True))
        distinct = {each: pick for pick, each in enumerate(dict.fromkeys(typed))}
        picks, labels = list(map(distinct.__getitem__, typed)), [value for _, value in distinct]
        self._set_levels(inputs, at - len(numeric), labels, np.array(picks), where)

    def _set_levels(
        self, inputs: Inputs, at: int, labels: Sequence[Value], picks: Ints, where: Ints
    ) -> None:
        """Give row `where[i]` the level `labels[picks[i]]` of category number `at`."""
        codes, notices = zip(*map(self._matchers[at].match, labels), strict=True)
        inputs.rows.codes[self._design.code_slices[at], where] = np.array(codes, np.int32)[picks].T
        hit = np.array([notice is not None for notice in notices])[picks]
        for row, pick in zip(where[hit].tolist(), picks[hit].tolist(), strict=True):
            inputs.notices.setdefault(row, []).append(notices[pick])


def _joined(name: str) -> str:
    return name_key(name).replace(" ", "").replace("_", "")


def _columns(records: Sequence[Mapping[str, Value]]) -> Iterator[tuple[str, Sequence[Value], Ints]]:
    """Each key, with its values and the rows that have it."""
    if len(set(map(len, records))) == 1 and len(names := list(records[0])) > 1:
        try:
            # Visiting each record once, not once for each key, takes half the time.
            rows = list(map(itemgetter(*names), records))
        except KeyError:
            pass
        else:
            yield from zip(names, zip(*rows, strict=True), repeat(np.arange(len(records))))
            return
    rows_with: dict[str, list[int]] = defaultdict(list)
    for row, record in enumerate(records):
        for name in record:
            rows_with[name].append(row)
    for name, where in rows_with.items():
        yield name, [records[row][name] for row in where], np.array(where)


def _unreadable(name: str, value: Value, reason: str) -> InvalidInputError:
    return InvalidInputError("unreadable_value", f"{name}={clip(value)}: {reason.rstrip('.')}.")


def _given_twice(name: str) -> InvalidInputError:
    return InvalidInputError("repeated_feature", f"'{name}' is given twice. Give it once.")
