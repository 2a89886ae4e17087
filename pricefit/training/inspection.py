"""How a file would be read for training, without fitting anything."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from pricefit.core.arrays import Floats
from pricefit.core.fitting import pose
from pricefit.errors import InvalidInputError, Notice
from pricefit.features.columns import iso_date
from pricefit.model.summary import Dropped
from pricefit.options.training import TrainOptions
from pricefit.parallel import in_parallel
from pricefit.tables import Chunk, Column, Format, Layout, RawTable, Table
from pricefit.training.config import FitConfig
from pricefit.training.data.plain import plain_design
from pricefit.training.data.selection import select
from pricefit.training.diagnostics import diagnose
from pricefit.training.fit.regression import Regression
from pricefit.training.pipeline import load_settled
from pricefit.training.report import redundant

EXAMPLES = 5


class ColumnReport(BaseModel):
    name: str
    type: Literal["number", "category", "date"]
    format: Format
    blanks: int
    unreadable: int
    examples: list[float | str] = Field(description="The first few values, as they were read.")
    levels: int | None = None
    mean: float | None = None
    min: float | str | None = None
    max: float | str | None = None


class Inspection(BaseModel):
    layout: Layout
    rows: int = Field(description="Rows in the file, with or without a price.")
    target: str | None
    auto: bool = Field(description="Whether training would search for the most accurate model.")
    features: list[str]
    columns: list[ColumnReport]
    dropped: list[Dropped]
    warnings: list[Notice]
    obstacle: Notice | None = Field(description="Why training with these options would be refused.")


def inspect(raw: RawTable, options: TrainOptions) -> Inspection:
    settled = options.with_defaults()
    selection = select(raw, settled)
    dropped, obstacle = selection.dropped, None
    free_text = selection.free_text
    try:
        dataset, settled = load_settled(raw, options, selection)
        config = FitConfig.of(settled)
        design, unusable, sample = plain_design(dataset, config)
    except InvalidInputError as error:
        obstacle, warnings = Notice(error.code, error.detail), selection.notices
    else:
        plain = Regression(dataset.recoded(design), design, config.log_target)
        moments = plain.folds().whole
        kept = pose(moments, config.method, penalised=config.penalised).kept
        free_text = dataset.schema.free_text
        dropped = dataset.schema.dropped + unusable + redundant(design, moments, kept)
        warnings = diagnose(plain, moments, sample, None, config)
    dropped = [column for column in dropped if column.name not in free_text]
    unwanted = {column.name for column in dropped}
    return Inspection(
        layout=raw.layout,
        rows=selection.table.rows,
        target=selection.target,
        auto=bool(settled.auto),
        features=[name for name in selection.candidates if name not in unwanted],
        columns=_reports(selection.table),
        dropped=dropped,
        warnings=warnings,
        obstacle=obstacle,
    )


def _reports(table: Table) -> list[ColumnReport]:
    numeric = [name for name, column in table.columns.items() if column.format.type != "category"]

    def describe(read: Callable[[], Chunk]) -> dict[str, tuple[Floats, Floats]]:
        """Each column's first values; and its least, its greatest and its share of the sum."""
        chunk, found = read(), {}
        for name in numeric:
            column = table.columns[name]
            values, filled = chunk.values[name], table.filled(column)
            if len(values := values if filled == table.rows else values[~np.isnan(values)]):
                figures = [values.min(), values.max(), (values / filled).sum()]
                found[name] = values[:EXAMPLES].copy(), np.array(figures)
        return found

    described = list(in_parallel(describe, table.readers))
    return [
        _report(column, [each[name] for each in described if name in each])
        for name, column in table.columns.items()
    ]


def _report(column: Column, described: list[tuple[Floats, Floats]]) -> ColumnReport:
    report = ColumnReport(
        name=column.name,
        type=column.format.type,
        format=column.format,
        blanks=column.blanks,
        unreadable=column.unreadable,
        examples=list(column.labels[:EXAMPLES]),
        levels=len(column.labels) if column.format.type == "category" else None,
    )
    if described:
        is_date = column.format.type == "date"
        show = iso_date if is_date else float
        lowest, highest, shares = np.array([figures for _, figures in described]).T
        report.examples = [show(value) for value in described[0][0]]
        report.min, report.max = show(lowest.min()), show(highest.max())
        report.mean = None if is_date else float(shares.sum())
    return report
