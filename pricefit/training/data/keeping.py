"""Which rows a model keeps as its sales."""

from dataclasses import dataclass

import numpy as np

from pricefit.core.arrays import Floats
from pricefit.features.design import Design
from pricefit.model.automatic.sales import Sales
from pricefit.training.data.batch import Batch, join
from pricefit.training.data.dataset import Dataset, Schema

MOST_SALES = 100_000
MOST_CELLS = 10_000_000


@dataclass(frozen=True)
class Latest:
    """The `most` rows with the greatest `keys`."""

    batch: Batch
    keys: Floats
    most: int

    def __add__(self, other: Latest) -> Latest:
        return Latest(
            join([self.batch, other.batch]), np.append(self.keys, other.keys), self.most
        ).cut()

    def cut(self) -> Latest:
        if len(self.keys) <= self.most:
            return self
        at = np.argpartition(self.keys, -self.most)[-self.most :]
        return Latest(self.batch.take(at), self.keys[at], self.most)


def latest_rows(dataset: Dataset, design: Design) -> Batch:
    """All the rows if they are few; else the latest, or a sample if there is no date.

    They come in the order of their hashes, so that of the file does not matter.
    """
    schema = dataset.schema
    most = min(MOST_SALES, MOST_CELLS // max(len(schema.candidates), 1))
    date, names = design.sale_date(schema.time_column), [column.name for column in schema.numeric]

    def latest(batch: Batch) -> Latest:
        keys = -(batch.hashes / 2.0**64)
        if date is not None:
            keys += np.nan_to_num(
                batch.rows.numeric[names.index(design.features[date].name)], nan=-1e7
            )
        return Latest(batch, keys, most).cut()

    rows = dataset.total(latest).batch
    return rows.take(np.lexsort([rows.row_numbers, rows.hashes]))


def as_sales(rows: Batch, estimates: Floats, schema: Schema, design: Design) -> Sales:
    """In the order of the file, with the design's features only."""
    order = np.argsort(rows.row_numbers)
    rows, levels, codes = rows.take(order), [], []
    columns = {column.name: (column, at) for at, column in enumerate(schema.categories)}
    for column, at in (columns[category.name] for category in design.categories):
        used, picks = np.unique(rows.rows.codes[at], return_inverse=True)
        levels.append(tuple(column.labels[each] if each >= 0 else "" for each in used.tolist()))
        codes.append(picks)
    names = [column.name for column in schema.numeric]
    return Sales(
        row_numbers=rows.row_numbers,
        prices=rows.prices,
        estimates=estimates[order],
        weights=rows.weighted(np.ones(len(rows))),
        numeric=rows.rows.numeric[[names.index(feature.name) for feature in design.numeric]],
        levels=tuple(levels),
        codes=np.array(codes, int),
    )
