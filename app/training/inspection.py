"""How a file would be read for training, without fitting anything."""

from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from app.core.fitting import Method, pose
from app.errors import InvalidInputError, Notice
from app.features.kinds import iso_date
from app.model.summary import Dropped
from app.tables import Column, Format, Layout, Sheet, Table
from app.training.cautions import data_cautions, reading_notices
from app.training.options import TrainOptions
from app.training.preparation import prepare, unused
from app.training.selection import select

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


def inspect(sheet: Sheet, options: TrainOptions) -> Inspection:
    selection = select(sheet, options)
    dropped, obstacle = selection.dropped, None
    try:
        prepared = prepare(selection, options)
    except InvalidInputError as error:
        obstacle, warnings = Notice(error.code, error.detail), list(reading_notices(selection))
    else:
        method = Method(intercept=options.fit_intercept)
        kept = pose(prepared.folds.whole, method, penalised=options.penalised).kept
        _, redundant = unused(prepared.regression.design, prepared.folds.whole, kept)
        dropped, warnings = dropped + prepared.learned.dropped + redundant, data_cautions(prepared)
    dropped = [column for column in dropped if column.name not in selection.free_text]
    unwanted = {column.name for column in dropped}
    return Inspection(
        layout=sheet.layout,
        rows=selection.table.rows,
        target=selection.target,
        features=[name for name in selection.candidates if name not in unwanted],
        columns=[_report(selection.table, column) for column in selection.table.columns.values()],
        dropped=dropped,
        warnings=warnings,
        obstacle=obstacle,
    )


def _report(table: Table, column: Column) -> ColumnReport:
    report = ColumnReport(
        name=column.name,
        type=column.format.type,
        format=column.format,
        blanks=column.blanks,
        unreadable=column.unreadable,
        examples=[],
    )
    if column.format.type == "category":
        report.examples, report.levels = list(column.labels[:EXAMPLES]), len(column.labels)
        return report
    values = np.concatenate([chunk.values[column.name] for chunk in table.chunks()])
    if column.blanks or column.unreadable:
        values = values[~np.isnan(values)]
    if values.size:
        is_date = column.format.type == "date"
        show = iso_date if is_date else float
        report.examples = [show(value) for value in values[:EXAMPLES]]
        report.min, report.max = show(values.min()), show(values.max())
        report.mean = None if is_date else float((values / len(values)).sum())
    return report
