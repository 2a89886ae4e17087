"""Warnings about the rows as they were read."""

from collections.abc import Iterator

import numpy as np

from pricefit.errors import Notice, counted, listing
from pricefit.features.design import Design
from pricefit.training.data.batch import Batch
from pricefit.training.data.dataset import Dataset
from pricefit.training.data.selection import ID_NAME

# A price under this share of the typical one is a transfer or a placeholder, not a sale.
TOKEN_SHARE = 0.01
SHOWN_ROWS = 5


def table_warnings(dataset: Dataset, design: Design, sample: Batch) -> Iterator[Notice]:
    target = dataset.schema.target.name
    if skipped := dataset.schema.rows_skipped:
        yield Notice(
            "rows_skipped", f"Skipped {counted(skipped, 'row')} with no readable '{target}'."
        )
    if dataset.counts.lowest == dataset.counts.highest:
        message = f"'{target}' is the same in every row, so the model always answers that."
        yield Notice("constant_target", message)
    yield from _token_prices(dataset, sample)
    yield from _duplicates(dataset)
    for number in design.numbers:
        if ID_NAME.search(number.name):
            yield Notice(
                "code_as_number",
                f"'{number.name}' is named like a code but used as a quantity. If it is a code, "
                f"use categorical={number.name} or exclude={number.name}.",
            )


def _token_prices(dataset: Dataset, sample: Batch) -> Iterator[Notice]:
    positive = sample.prices[sample.prices > 0]
    if dataset.counts.lowest < 0 or not positive.size:
        return
    # The upper quartile is a real price even where most rows are token ones.
    token = float(f"{TOKEN_SHARE * np.quantile(positive, 0.75):.0e}")
    if dataset.counts.lowest > token:
        return
    rows = np.sort(np.concatenate(dataset.total(lambda b: [b.row_numbers[b.prices <= token]])))
    yield Notice(
        "token_prices",
        f"{len(rows):,} of {len(dataset):,} prices are zero or next to nothing (rows "
        f"{listing(rows, SHOWN_ROWS)}). If they are not real sales, leave them out with "
        f"where={dataset.schema.target.name}>{token:.10g}.",
    )


def _duplicates(dataset: Dataset) -> Iterator[Notice]:
    hashes = dataset.counts.sorted_hashes
    repeated = hashes[1:][hashes[1:] == hashes[:-1]]
    if not len(repeated):
        return
    one = repeated[0]
    twins = np.concatenate(dataset.total(lambda batch: [batch.row_numbers[batch.hashes == one]]))
    about = "" if len(hashes) == len(dataset) else "About "
    yield Notice(
        "duplicate_rows",
        f"{about}{len(repeated) * len(dataset) // len(hashes):,} of {len(dataset):,} rows repeat "
        f"another in every column used (for one, rows {listing(np.sort(twins), SHOWN_ROWS)}). "
        "If they are the same sale, use drop_duplicates=true.",
    )
