"""Load a table's usable rows into batches, each row with its hash and validation group."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise, starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pricefit.core.arrays import Floats, Ints, Mask
from pricefit.errors import InvalidInputError
from pricefit.features.rows import Rows
from pricefit.options.training import TrainOptions
from pricefit.parallel import in_parallel, spread
from pricefit.tables import Chunk, Table
from pricefit.training.data import hashing
from pricefit.training.data.batch import Batch
from pricefit.training.data.dataset import Dataset, Schema
from pricefit.training.data.grouping import Grouping
from pricefit.training.data.selection import Selection
from pricefit.training.data.selection.head import as_floats

# A batch should fit the processor's cache, yet be long enough to be worth its summary.
BATCH_CELLS = 1 << 21
FEWEST_BATCH_ROWS, MOST_BATCH_ROWS = 16_384, 65_536
# Intervals and penalties need held-out rows even when no validation is asked for.
USUAL_FOLDS = 5
LARGEST_WEIGHT = 1e100

RowRange = tuple[Chunk, slice | NDArray[np.intp]]


def load_dataset(selection: Selection, options: TrainOptions) -> Dataset:
    table, target = selection.table, selection.require_target()
    columns = [table.columns[name] for name in selection.candidates]
    numeric = [column for column in columns if column.format.type != "category"]
    categories = [column for column in columns if column.format.type == "category"]
    selection.roles.constraints.check(columns)
    schema = Schema(
        target=table.columns[target],
        numeric=numeric,
        categories=categories,
        candidates=selection.candidates,
        free_text=selection.free_text,
        time_column=selection.roles.time_column,
        constraints=selection.roles.constraints,
        dropped=selection.dropped,
        notices=selection.notices,
        table_rows=table.rows,
    )
    if schema.rows_skipped == table.rows:
        detail = f"No row has a price in '{target}'. Fill it in, or name another with target=."
        raise InvalidInputError("no_rows", detail)
    tests = [condition.test(table) for condition in selection.roles.conditions]

    def usable(chunk: Chunk) -> Mask:
        wanted = ~np.isnan(chunk.values[target])
        for test in tests:
            wanted &= test(chunk)
        if weight := selection.roles.weight:
            _check_weights(weight, chunk.values[weight][wanted], chunk.row_numbers[wanted])
            wanted &= chunk.values[weight] > 0
        return wanted

    folds, time = options.folds or USUAL_FOLDS, selection.roles.time_column
    periods = (time, _period_starts(table, time, usable, folds + 1)) if time else None
    group = selection.group
    grouping = Grouping.of(table, group, time, usable, options.seed, folds) if group else None
    build = _builder(schema, selection, options.seed, folds, periods, grouping)
    batch_rows = min(max(BATCH_CELLS // (len(columns) + 1), FEWEST_BATCH_ROWS), MOST_BATCH_ROWS)

    def row_ranges(chunk: Chunk) -> Iterator[RowRange]:
        wanted = usable(chunk)
        picks = None if wanted.all() else np.flatnonzero(wanted)
        count = len(wanted if picks is None else picks)
        ends = np.linspace(0, count, -(-count // batch_rows) + 1).astype(int)
        for span in starmap(slice, pairwise(ends.tolist())):
            yield chunk, span if picks is None else picks[span]

    def batches(read: Callable[[], Chunk]) -> Iterator[Batch]:
        return map(build, row_ranges(read()))

    if table.kept:
        spans = [each for chunk in table.chunks() for each in row_ranges(chunk)]
        dataset = Dataset(schema, list(in_parallel(build, spans)))
    else:
        dataset = Dataset(schema, readers=[partial(batches, read) for read in table.readers])
    if not len(dataset):
        fault = (
            "meets where=. Loosen it" if selection.roles.conditions else "has a weight above zero"
        )
        raise InvalidInputError("no_rows", f"No row with a price {fault}.")
    if options.drop_duplicates:
        dataset = dataset.without_duplicates()
    if not selection.roles.weight:
        return dataset
    # With a mean weight of one, penalties and intervals are on the scale of a typical row.
    mean = dataset.total(lambda batch: batch.weighted(np.ones(len(batch))).sum()) / len(dataset)
    return dataset.map(lambda batch: replace(batch, weights=batch.weighted(1 / np.array(mean))))


def _check_weights(name: str, weights: Floats, row_numbers: Ints) -> None:
    if len(bad := row_numbers[~((weights >= 0) & (weights <= LARGEST_WEIGHT))]):
        detail = f"weight='{name}' needs a number from 0 to {LARGEST_WEIGHT:g} in row {bad[0]:,}."
        raise InvalidInputError("invalid_weight", f"{detail} Fill it in, or filter with where=.")


def _builder(
    schema: Schema,
    selection: Selection,
    seed: int,
    folds: int,
    periods: tuple[str, Floats] | None,
    grouping: Grouping | None,
) -> Callable[[RowRange], Batch]:
    """`periods` are a time column and when each period starts; without, hashes make the folds."""
    categories, weight, ids = schema.categories, selection.roles.weight, selection.ids
    quantities = [column.name for column in (*schema.numeric, schema.target)]
    labelled = [column.name for column in categories]
    multipliers = hashing.column_multipliers(quantities, seed)
    id_multipliers = hashing.column_multipliers(ids, seed)
    levels = [hashing.hash_levels(each.name, each.labels, seed) for each in categories]

    def build(row_range: RowRange) -> Batch:
        chunk, at = row_range
        numbers = chunk.row_numbers[at]
        values = [chunk.values[name][at] for name in quantities]
        codes = [chunk.values[name][at] for name in labelled]
        hashes = hashing.hash_numeric(values, multipliers)
        for of_label, picks in zip(levels, codes, strict=True):
            hashes += of_label[picks]
        hashes, id_hashes = hashing.finish(hashes), None
        if ids:
            cells = [as_floats(chunk.values[name][at]) for name in ids]
            id_hashes = hashes + hashing.hash_numeric(cells, id_multipliers)
        if grouping:
            grouped, which = grouping.find(as_floats(chunk.values[grouping.column][at]))
            hashes[grouped] = grouping.hashes[which]
        if periods:
            times = chunk.values[periods[0]][at].copy()
            if grouping:
                times[grouped] = grouping.times[which]
            times[np.isnan(times)] = -np.inf
            groups = periods[1].searchsorted(times, "right").astype(np.uint8)
        else:
            groups = (hashes.astype(np.uint32) % np.uint32(folds)).astype(np.uint8)
            if grouping:
                groups[grouped] = grouping.folds[which]
        order = np.argsort(groups, kind="stable")
        ordered = _stack(values, order, np.float64)
        rows = Rows(ordered[:-1], _stack(codes, order, np.int32))
        weights = chunk.values[weight][at][order] if weight else None
        columns = ordered[-1], numbers[order], hashes[order], groups[order]
        return Batch(rows, *columns, weights, None if id_hashes is None else id_hashes[order])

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

    def tally(read: Callable[[], Chunk]) -> tuple[Floats, NDArray[np.intp]]:
        chunk = read()
        times = chunk.values[name][usable(chunk)]
        return np.unique(times[~np.isnan(times)], return_counts=True)

    each, rows = map(np.concatenate, zip(*spread(tally, table.readers), strict=True))
    times, which = np.unique(each, return_inverse=True)
    if len(times) < 2:
        detail = f"time_column='{name}' has fewer than two times, so no row is later than another."
        raise InvalidInputError("invalid_option", detail)
    counts = np.bincount(which, rows)
    period = ((counts.cumsum() - counts / 2) * periods / counts.sum()).astype(int)
    return times[1:][np.diff(period) > 0]
