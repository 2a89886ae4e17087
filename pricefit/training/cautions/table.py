"""Warnings about the rows as they were read."""

from collections.abc import Iterator

import numpy as np

from pricefit.errors import Notice, counted, listing
from pricefit.training.preparation import Prepared
from pricefit.training.selection import ID_NAME, Selection

# A price under this share of the typical one is a transfer or a placeholder, not a sale.
TOKEN_SHARE = 0.01
SHOWN_ROWS = 5


def reading_notices(selection: Selection) -> Iterator[Notice]:
    yield from selection.table.notices
    for column in selection.table.columns.values():
        yield from column.notices


def table_cautions(prepared: Prepared) -> Iterator[Notice]:
    if prepared.gathered.skipped:
        skipped = counted(prepared.gathered.skipped, "row")
        yield Notice("rows_skipped", f"Skipped {skipped} with no readable '{prepared.target}'.")
    if not prepared.folds.whole.sd[-1]:
        message = f"'{prepared.target}' is the same in every row, so the model always answers that."
        yield Notice("constant_target", message)
    yield from _token_prices(prepared)
    yield from _duplicates(prepared)
    for number in prepared.regression.design.numbers:
        if ID_NAME.search(number.name):
            yield Notice(
                "code_as_number",
                f"'{number.name}' is named like a code but used as a quantity. If it is a code, "
                f"use categorical={number.name} or exclude={number.name}.",
            )


def _token_prices(prepared: Prepared) -> Iterator[Notice]:
    positive = prepared.learned.sample.prices[prepared.learned.sample.prices > 0]
    if prepared.lowest_price < 0 or not positive.size:
        return
    # The upper quartile is a real price even where most rows are token ones.
    token = float(f"{TOKEN_SHARE * np.quantile(positive, 0.75):.0e}")
    if prepared.lowest_price > token:
        return
    sales = prepared.regression.sales
    rows = np.sort(np.concatenate(sales.total(lambda b: [b.row_numbers[b.prices <= token]])))
    yield Notice(
        "token_prices",
        f"{len(rows):,} of {len(sales):,} prices are zero or next to nothing (rows "
        f"{listing(rows, SHOWN_ROWS)}). If they are not real sales, leave them out with "
        f"where={prepared.target}>{token:.10g}.",
    )


def _duplicates(prepared: Prepared) -> Iterator[Notice]:
    sales = prepared.regression.sales
    hashes = sales.census.hashes
    repeated = hashes[1:][hashes[1:] == hashes[:-1]]
    if not len(repeated):
        return
    one = repeated[0]
    twins = np.concatenate(sales.total(lambda block: [block.row_numbers[block.hashes == one]]))
    about = "" if len(hashes) == len(sales) else "About "
    yield Notice(
        "duplicate_rows",
        f"{about}{len(repeated) * len(sales) // len(hashes):,} of {len(sales):,} rows repeat "
        f"another in every column used (for one, rows {listing(np.sort(twins), SHOWN_ROWS)}). "
        "If they are the same sale, use drop_duplicates=true.",
    )
