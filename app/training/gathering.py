"""Gather a table's usable rows into blocks, each row with its hash and validation group."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.core.arrays import Floats, Ints, Mask
from app.errors import InvalidInputError
from app.features.rows import Rows
from app.parallel import in_parallel
from app.tables import Chunk, Column
from app.training import hashing
from app.training.options import TrainOptions
from app.training.sales import Block, Sales
from app.training.selection import Selection

# A block should fit the processor's cache, yet be long enough to be worth its summary.
BLOCK_CELLS = 1 << 19
FEWEST_BLOCK_ROWS, MOST_BLOCK_ROWS = 4096, 65_536
# Intervals and penalties need held-out rows even when no validation is asked for.
USUAL_FOLDS = 5

Piece = tuple[Chunk, slice | Ints]


@dataclass(frozen=True)
class Gathered:
    """The lines of each block's `Rows` are the `measures` and the `categories`' label indexes."""

    sales: Sales
    measures: list[Column]
    categories: list[Column]
    skipped: int
    filtered: int


def gather(selection: Selection, options: TrainOptions) -> Gathered:
    table, target = selection.table, selection.require_target()
    columns = [table.columns[name] for name in selection.candidates]
    measures = [column for column in columns if column.format.type != "category"]
    categories = [column for column in columns if column.format.type == "category"]
    usable, skipped = _usable_rows(selection, target)

    names = [*(column.name for column in measures), target]
    multipliers = hashing.column_multipliers(names, options.seed)
    levels = [hashing.hash_levels(each.name, each.labels, options.seed) for each in categories]
    folds = options.folds or USUAL_FOLDS
    time = selection.time_column
    period_starts = _period_starts(selection, time, usable, folds + 1) if time else None

    def build(pieces: list[Piece]) -> Block:
        values = _stack(pieces, names, np.float64)
        codes = _stack(pieces, [column.name for column in categories], np.int32)
        hashes = hashing.hash_measures(values, multipliers)
        for of_label, picks in zip(levels, codes, strict=True):
            hashes += of_label[picks]
        hashes = hashing.scramble(hashing.scramble(hashes))
        if time and period_starts is not None:
            times = np.nan_to_num(_stack(pieces, [time], np.float64)[0], nan=-np.inf)
            groups = period_starts.searchsorted(times, "right").astype(np.uint8)
        else:
            groups = (hashes.astype(np.uint32) % np.uint32(folds)).astype(np.uint8)
        row_numbers = np.concatenate([chunk.row_numbers[at] for chunk, at in pieces])
        block = Block(Rows(values[:-1], codes), values[-1], row_numbers, hashes, groups)
        return block.take(np.argsort(groups, kind="stable"))

    block_rows = BLOCK_CELLS // (len(names) + len(categories))
    block_rows = min(max(block_rows, FEWEST_BLOCK_ROWS), MOST_BLOCK_ROWS)
    sales = Sales(list(in_parallel(build, list(_cut(usable, block_rows)))))
    if options.drop_duplicates:
        sales = sales.without_duplicates()
    return Gathered(sales, measures, categories, skipped, table.rows - skipped - len(sales))


def _usable_rows(selection: Selection, target: str) -> tuple[list[tuple[Chunk, Mask]], int]:
    """Each chunk's rows that have a price and meet the conditions, and how many had no price."""
    tests = [condition.test(selection.table) for condition in selection.conditions]
    usable, skipped = [], 0
    for chunk in selection.table.chunks():
        wanted = ~np.isnan(chunk.values[target])
        skipped += len(wanted) - int(np.count_nonzero(wanted))
        for test in tests:
            wanted &= test(chunk)
        usable.append((chunk, wanted))
    if skipped == selection.table.rows:
        detail = f"No row has a price in '{target}'. Fill it in, or name another with target=."
        raise InvalidInputError("no_rows", detail)
    if not any(wanted.any() for _, wanted in usable):
        raise InvalidInputError("no_rows", "No row with a price meets where=. Loosen it.")
    return usable, skipped


def _cut(usable: list[tuple[Chunk, Mask]], block_rows: int) -> Iterator[list[Piece]]:
    """Regroup the usable rows of chunks of any size into runs of `block_rows`."""
    pieces: list[Piece] = []
    room = block_rows
    for chunk, wanted in usable:
        picks = None if wanted.all() else np.flatnonzero(wanted)
        start, count = 0, len(wanted if picks is None else picks)
        while start < count:
            span = slice(start, min(start + room, count))
            pieces.append((chunk, span if picks is None else picks[span]))
            start, room = span.stop, room - (span.stop - start)
            if not room:
                yield pieces
                pieces, room = [], block_rows
    if pieces:
        yield pieces


def _stack(pieces: list[Piece], names: list[str], dtype: type) -> NDArray[Any]:
    stacked: NDArray[Any] = np.empty(
        (len(names), sum(len(c.row_numbers[at]) for c, at in pieces)), dtype
    )
    for line, name in zip(stacked, names, strict=True):
        np.concatenate([chunk.values[name][at] for chunk, at in pieces], out=line)
    return stacked


def _period_starts(
    selection: Selection, name: str, usable: list[tuple[Chunk, Mask]], periods: int
) -> Floats:
    """When each period after the first begins. Periods are of like size, and split no day."""
    if selection.table.columns[name].format.type == "category":
        detail = f"time_column='{name}' holds text. Name a column of dates or numbers."
        raise InvalidInputError("invalid_option", detail)
    times = np.concatenate([chunk.values[name][wanted] for chunk, wanted in usable])
    moments, counts = np.unique(times[~np.isnan(times)], return_counts=True)
    if len(moments) < 2:
        detail = f"time_column='{name}' has fewer than two times, so no row is later than another."
        raise InvalidInputError("invalid_option", detail)
    period = ((counts.cumsum() - counts / 2) * periods / counts.sum()).astype(int)
    return moments[1:][np.diff(period) > 0]
