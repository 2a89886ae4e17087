"""A file's columns as the training form lists them, each with its tick box."""

from typing import NamedTuple

from pricefit.model.summary import Reason
from pricefit.training.inspection import ColumnReport, Inspection

# Reasons that naming the column's type overrules.
GUESSES = (Reason.ONE_CELL, Reason.ROW_ID, Reason.CODE, Reason.LEAK, Reason.FREE_TEXT)
INSISTING = {"number": "numeric", "category": "categorical"}


class ColumnRow(NamedTuple):
    """`option` is the one to name the column in if its box is changed; None if it cannot be."""

    column: ColumnReport
    ticked: bool
    option: str | None
    reason: str


def column_rows(inspection: Inspection) -> list[ColumnRow]:
    reasons = {dropped.name: dropped.reason for dropped in inspection.dropped}
    return [_row(column, reasons.get(column.name, "")) for column in inspection.columns]


def _row(column: ColumnReport, reason: str) -> ColumnRow:
    # A redundant column stays ticked: it counts again once one that it follows from is left out.
    if not reason or reason == Reason.REDUNDANT:
        return ColumnRow(column, True, "exclude", reason)
    option = INSISTING.get(column.type) if reason.startswith(GUESSES) else None
    return ColumnRow(column, False, option, reason)
