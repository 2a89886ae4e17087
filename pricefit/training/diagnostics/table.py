"""Warnings about the rows as they were read."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from pricefit.core.arrays import Ints, Mask
from pricefit.errors import Notice, counted, listing
from pricefit.features.columns import spell
from pricefit.features.design import Design
from pricefit.training.config import FitConfig
from pricefit.training.data.batch import Batch
from pricefit.training.data.dataset import Dataset
from pricefit.training.data.placeholders import placeholders

# A price under this share of the typical one is a transfer or a placeholder, not a sale.
TOKEN_SHARE = 0.01
# A smaller share of token or repeated rows makes no difference to the others' prices.
TELLING = 0.01
SHOWN_ROWS = 5


def table_warnings(dataset: Dataset, sample: Batch) -> Iterator[Notice]:
    target = dataset.schema.target.name
    if skipped := dataset.schema.rows_skipped:
        yield Notice(
            "rows_skipped", f"Skipped {counted(skipped, 'row')} with no readable '{target}'."
        )
    if dataset.counts.lowest == dataset.counts.highest:
        message = f"'{target}' is the same in every row, so the model always answers that."
        yield Notice("constant_target", message)
    yield from _token_prices(dataset, sample)
    yield from _duplicates(dataset, has_ids=sample.id_hashes is not None)


def placeholder_warnings(
    dataset: Dataset, design: Design, sample: Batch, config: FitConfig
) -> dict[str, Notice]:
    """By the name of each number that has placeholders."""
    found = {}
    for at, number in enumerate(design.numbers):
        if config.search:
            values = number.placeholders
            effect = "Such rows get a term of their own, and do not bend the others' prices."
        else:
            values = placeholders(sample.rows.numeric[at], number.lowest, number.highest)
            effect = "A plain line takes it for a real value: empty those cells, or use auto=true."
        if values:
            rows = _rows(dataset, partial(_holds, at, values))
            found[number.name] = Notice(
                "placeholder_values",
                f"'{number.name}' is {' or '.join(spell(None, each) for each in values)} in "
                f"{counted(len(rows), 'row')} ({listing(rows)}), which is far from its other "
                f"values and looks like a placeholder. {effect}",
            )
    return found


def _holds(at: int, values: tuple[float, ...], batch: Batch) -> Mask:
    return np.isin(batch.rows.numeric[at], values)


def _rows(dataset: Dataset, wanted: Callable[[Batch], Mask]) -> Ints:
    return np.sort(np.concatenate(dataset.total(lambda batch: [batch.row_numbers[wanted(batch)]])))


def _token_prices(dataset: Dataset, sample: Batch) -> Iterator[Notice]:
    target, positive = dataset.schema.target.name, sample.prices[sample.prices > 0]
    if dataset.counts.lowest < 0 or not positive.size:
        return
    # The upper quartile is a real price even where most rows are token ones.
    token = float(f"{TOKEN_SHARE * np.quantile(positive, 0.75):.0e}")
    if dataset.counts.lowest > token:
        return
    rows = _rows(dataset, lambda batch: batch.prices <= token)
    remedy = f" If they are not real sales, leave them out with where={target}>{token:.10g}."
    yield Notice(
        "token_prices",
        f"{len(rows):,} of {len(dataset):,} prices are zero or next to nothing (rows "
        f"{listing(rows, SHOWN_ROWS)}).{remedy if len(rows) >= TELLING * len(dataset) else ''}",
    )


def _duplicates(dataset: Dataset, *, has_ids: bool) -> Iterator[Notice]:
    hashes = np.sort(np.concatenate(dataset.counts.duplicate_hashes))
    repeated = hashes[1:][hashes[1:] == hashes[:-1]]
    if len(repeated) < (1 if has_ids else TELLING * len(hashes)):
        return
    twins = _rows(dataset, lambda batch: batch.duplicate_hashes == repeated[0])
    # Like items often sell at one price, and dropping those makes a model worse.
    remedy = (
        "Their ids agree too: use drop_duplicates=true to count each sale once."
        if has_ids
        else "Each counts as a sale, and validation keeps them in one fold."
    )
    about = "" if len(hashes) == len(dataset) else "About "
    yield Notice(
        "duplicate_rows",
        f"{about}{len(repeated) * len(dataset) // len(hashes):,} of {len(dataset):,} rows repeat "
        f"another in every column used (for one, rows {listing(twins, SHOWN_ROWS)}). "
        f"{remedy}",
    )
