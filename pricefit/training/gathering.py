"""Gather a table's usable rows into blocks, each row with its hash and validation group."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pricefit.core.arrays import Floats, Mask
from pricefit.errors import InvalidInputError
from pricefit.features.design import Design
from pricefit.features.rows import Rows
from pricefit.options.training import TrainOptions
from pricefit.parallel import in_parallel, spread
from pricefit.tables import Chunk, Column, Part, Table
from pricefit.training import hashing
from pricefit.training.blocks import Block
from pricefit.training.sales import KeptSales, Sales, StreamedSales
from pricefit.training.selection import Selection

# A block should fit the processor's cache, yet be long enough to be worth its summary.
BLOCK_CELLS = 1 << 21
FEWEST_BLOCK_ROWS, MOST_BLOCK_ROWS = 16_384, 65_536
# Intervals and penalties need held-out rows even when no validation is asked for.
USUAL_FOLDS = 5

Piece = tuple[Chunk, slice | NDArray[np.intp]]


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
    skipped = table.columns[target].blanks + table.columns[target].unreadable
    if skipped == table.rows:
        detail = f"No row has a price in '{target}'. Fill it in, or name another with target=."
        raise InvalidInputError("no_rows", detail)
    tests = [condition.test(table) for condition in selection.conditions]

    def usable(chunk: Chunk) -> Mask:
        wanted = ~np.isnan(chunk.values[target])
        for test in tests:
            wanted &= test(chunk)
        return wanted

    folds, time = options.folds or USUAL_FOLDS, selection.time_column
    periods = (time, _period_starts(table, time, usable, folds + 1)) if time else None
    build = _builder(measures, categories, target, options.seed, folds, periods)
    block_rows = min(max(BLOCK_CELLS // (len(columns) + 1), FEWEST_BLOCK_ROWS), MOST_BLOCK_ROWS)

    def pieces(part: Part) -> Iterator[Piece]:
        chunk = part.load()
        wanted = usable(chunk)
        picks = None if wanted.all() else np.flatnonzero(wanted)
        count = len(wanted if picks is None else picks)
        ends = np.linspace(0, count, -(-count // block_rows) + 1).astype(int)
        for span in starmap(slice, pairwise(ends.tolist())):
            yield chunk, span if picks is None else picks[span]

    sales: Sales
    if table.kept:
        sales = KeptSales(
            in_parallel(build, [each for part in table.parts for each in pieces(part)])
        )
    else:
        sales = StreamedSales(table.parts, lambda part: map(build, pieces(part)))
    if not len(sales):
        raise InvalidInputError("no_rows", "No row with a price meets where=. Loosen it.")
    if options.drop_duplicates:
        sales = sales.without_duplicates()
    return Gathered(sales, measures, categories, skipped, table.rows - skipped - len(sales))


def recoder(gathered: Gathered, design: Design) -> Callable[[Rows], Rows]:
    """Turns the table's columns and label indexes into the design's features and level codes."""
    measure_at = {column.name: at for at, column in enumerate(gathered.measures)}
    order = [measure_at[measure.name] for measure in design.measures]
    unchanged = order == list(measure_at.values())
    category_at = {column.name: at for at, column in enumerate(gathered.categories)}
    lookups = []
    for category, lines in zip(design.categories, design.code_slices, strict=True):
        at = category_at[category.name]
        labels = [*gathered.categories[at].labels, ""]
        lookups.append((at, lines, np.array([category.codes(each) for each in labels], np.int32).T))

    def recode(rows: Rows) -> Rows:
        codes = np.empty((design.code_count, len(rows)), np.int32)
        for at, lines, lookup in lookups:
            lookup.take(rows.codes[at], axis=1, out=codes[lines], mode="wrap")
        return Rows(rows.measures if unchanged else rows.measures[order], codes)

    return recode


def _builder(
    measures: list[Column],
    categories: list[Column],
    target: str,
    seed: int,
    folds: int,
    periods: tuple[str, Floats] | None,
) -> Callable[[Piece], Block]:
    """`periods` are a time column and when each period starts; without, hashes make the folds."""
    quantities = [*(column.name for column in measures), target]
    labelled = [column.name for column in categories]
    multipliers = hashing.column_multipliers(quantities, seed)
    levels = [hashing.hash_levels(each.name, each.labels, seed) for each in categories]

    def build(piece: Piece) -> Block:
        chunk, at = piece
        numbers = chunk.row_numbers[at]
        values = [chunk.values[name][at] for name in quantities]
        codes = [chunk.values[name][at] for name in labelled]
        hashes = hashing.hash_measures(values, multipliers)
        for of_label, picks in zip(levels, codes, strict=True):
            hashes += of_label[picks]
        hashes = hashing.scramble(hashing.scramble(hashes))
        if periods:
            times = np.nan_to_num(chunk.values[periods[0]][at], nan=-np.inf)
            groups = periods[1].searchsorted(times, "right").astype(np.uint8)
        else:
            groups = (hashes.astype(np.uint32) % np.uint32(folds)).astype(np.uint8)
        order = np.argsort(groups, kind="stable")
        ordered = _stack(values, order, np.float64)
        rows = Rows(ordered[:-1], _stack(codes, order, np.int32))
        return Block(rows, ordered[-1], numbers[order], hashes[order], groups[order])

    return build


def _stack(columns: list[NDArray[Any]], order: NDArray[np.intp], dtype: type) -> NDArray[Any]:
    stacked: NDArray[Any] = np.empty((len(columns), len(order)), dtype)
    for line, column in zip(stacked, columns, strict=True):
        column.take(order, out=line, mode="clip")
    return stacked


def _period_starts(
    table: Table, name: str, usable: Callable[[Chunk], Mask], periods: int
) -> Floats:
    """When each period after the first begins. Periods are of like size, and split no day."""
    if table.columns[name].format.type == "category":
        detail = f"time_column='{name}' holds text. Name a column of dates or numbers."
        raise InvalidInputError("invalid_option", detail)

    def tally(part: Part) -> tuple[Floats, NDArray[np.intp]]:
        chunk = part.load()
        times = chunk.values[name][usable(chunk)]
        return np.unique(times[~np.isnan(times)], return_counts=True)

    each, rows = map(np.concatenate, zip(*spread(tally, table.parts), strict=True))
    times, which = np.unique(each, return_inverse=True)
    if len(times) < 2:
        detail = f"time_column='{name}' has fewer than two times, so no row is later than another."
        raise InvalidInputError("invalid_option", detail)
    counts = np.bincount(which, rows)
    period = ((counts.cumsum() - counts / 2) * periods / counts.sum()).astype(int)
    return times[1:][np.diff(period) > 0]
