"""The first pass: column statistics. It ignores the target, so it cannot leak into validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import add

import numpy as np

from pricefit.core.arrays import Floats, Ints, Mask
from pricefit.tables import MOST_WORDS, word_codes
from pricefit.training.data.batch import Batch, join
from pricefit.training.data.dataset import Dataset

SAMPLE_ROWS = 10_000
SAMPLE_CELLS = 1_000_000


@dataclass(frozen=True, slots=True)
class ColumnStatistics:
    """For each numeric column, its filled cells; for each category, rows per label, blank first."""

    filled: Ints
    missing: Ints
    """For each numeric column, how many cells are blank, then how many are each of its words."""
    total: Floats
    lowest: Floats
    highest: Floats
    label_rows: Sequence[Ints]
    samples: list[Batch]

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")
    def of(cls, batch: Batch, labels: list[int], sampled: Mask) -> ColumnStatistics:
        rows, values = batch.rows, batch.rows.numeric
        filled, total = np.full(len(values), len(rows)), values.sum(axis=1)
        missing = np.zeros((len(values), MOST_WORDS + 1), np.intp)
        for at in np.flatnonzero(np.isnan(total)):
            present = values[at][~(blank := np.isnan(values[at]))]
            missing[at] = np.bincount(word_codes(values[at][blank]), minlength=MOST_WORDS + 1)
            filled[at], total[at] = len(present), present.sum()
        counts = zip(rows.codes, labels, strict=True)
        label_rows = [np.bincount(codes + 1, minlength=count + 1) for codes, count in counts]
        lowest, highest = np.fmin.reduce(values, 1), np.fmax.reduce(values, 1)
        return cls(filled, missing, total, lowest, highest, label_rows, [batch.take(sampled)])

    @np.errstate(over="ignore", invalid="ignore")
    def __add__(self, other: ColumnStatistics) -> ColumnStatistics:
        return ColumnStatistics(
            self.filled + other.filled,
            self.missing + other.missing,
            self.total + other.total,
            np.fmin(self.lowest, other.lowest),
            np.fmax(self.highest, other.highest),
            list(map(add, self.label_rows, other.label_rows, strict=False)),
            self.samples + other.samples,
        )


def column_statistics(dataset: Dataset) -> tuple[ColumnStatistics, Batch]:
    """The statistics, and a sample of the rows."""
    schema = dataset.schema
    labels = [len(column.labels) for column in schema.categories]
    picks = dataset.sampler(min(SAMPLE_ROWS, SAMPLE_CELLS // max(len(schema.numeric), 1)))
    statistics = dataset.total(lambda batch: ColumnStatistics.of(batch, labels, picks(batch)))
    return statistics, join(statistics.samples)
