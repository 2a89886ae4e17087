"""How a file would be read for training, without fitting anything."""

from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from pricefit.core.arrays import Floats
from pricefit.core.fitting import Method, pose
from pricefit.errors import InvalidInputError, Notice
from pricefit.features.kinds import iso_date
from pricefit.model.summary import Dropped
from pricefit.options.training import TrainOptions
from pricefit.parallel import in_parallel
from pricefit.tables import Column, Format, Layout, Part, RawTable, Table
from pricefit.training.cautions import data_cautions, reading_notices
from pricefit.training.preparation import prepare, unused
from pricefit.training.selection import select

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
    features: list[str]
    columns: list[ColumnReport]
    dropped: list[Dropped]
    warnings: list[Notice]
    obstacle: Notice | None = Field(description="Why training with these options would be refused.")


def inspect(sheet: RawTable, options: TrainOptions) -> Inspection:
    selection = select(sheet, options)
    dropped, obstacle = selection.dropped, None
    try:
        prepared = prepare(selection, options)
    except InvalidInputError as error:
        obstacle, warnings = Notice(error.code, error.detail), list(reading_notices(selection))
    else:
        method = Method(intercept=options.fit_intercept)
        kept = pose(prepared.folds.whole, method, penalised=options.penalised).kept
        redundant = unused(prepared.regression.design, prepared.folds.whole, kept)
        dropped, warnings = dropped + prepared.learned.dropped + redundant, data_cautions(prepared)
    dropped = [column for column in dropped if column.name not in selection.free_text]
    unwanted = {column.name for column in dropped}
    return Inspection(
        layout=sheet.layout,
        rows=selection.table.rows,
        target=selection.target,
        features=[name for name in selection.candidates if name not in unwanted],
        columns=_reports(selection.table),
        dropped=dropped,
        warnings=warnings,
        obstacle=obstacle,
    )


def _reports(table: Table) -> list[ColumnReport]:
    measures = [name for name, column in table.columns.items() if column.format.type != "category"]

    def glance(part: Part) -> dict[str, tuple[Floats, Floats]]:
        """Each measure's first values; and its least, its greatest and its share of the sum."""
        chunk, found = part.load(), {}
        for name in measures:
            column = table.columns[name]
            values, filled = chunk.values[name], table.filled(column)
            if len(values := values if filled == table.rows else values[~np.isnan(values)]):
                figures = [values.min(), values.max(), (values / filled).sum()]
                found[name] = values[:EXAMPLES].copy(), np.array(figures)
        return found

    glances = list(in_parallel(glance, table.parts))
    return [
        _report(column, [each[name] for each in glances if name in each])
        for name, column in table.columns.items()
    ]


def _report(column: Column, glances: list[tuple[Floats, Floats]]) -> ColumnReport:
    report = ColumnReport(
        name=column.name,
        type=column.format.type,
        format=column.format,
        blanks=column.blanks,
        unreadable=column.unreadable,
        examples=list(column.labels[:EXAMPLES]),
        levels=len(column.labels) if column.format.type == "category" else None,
    )
    if glances:
        is_date = column.format.type == "date"
        show = iso_date if is_date else float
        lowest, highest, shares = np.array([figures for _, figures in glances]).T
        report.examples = [show(value) for value in glances[0][0]]
        report.min, report.max = show(lowest.min()), show(highest.max())
        report.mean = None if is_date else float(shares.sum())
    return report
