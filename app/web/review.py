"""How a file would be trained on, given what the user chose in the table of its columns."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from pricefit.errors import InvalidInputError
from pricefit.model.summary import Reason
from pricefit.options.training import TrainOptions
from pricefit.training.inspection import ColumnReport, Inspection

# Reasons that naming the column's type overrules.
GUESSES = (Reason.ONE_CELL, Reason.ROW_ID, Reason.CODE, Reason.LEAK, Reason.FREE_TEXT)
INSISTING = {"number": "numeric", "category": "categorical"}
DIRECTIONS = ("increasing", "decreasing")
NO_TARGET = "It is not clear which column is the price. Choose it here."


class ReviewForm(TrainOptions):
    """Choices outlive a new reading, so they may name columns that this one lacks."""

    ticked: list[str] = []  # noqa: RUF012
    unticked: list[str] = []  # noqa: RUF012


class ColumnRow(NamedTuple):
    column: ColumnReport
    ticked: bool
    can_change: bool
    reason: str
    direction: str


class Review(NamedTuple):
    """`resolved` are the options that the table's choices come to."""

    inspection: Inspection
    target: str | None
    rows: list[ColumnRow]
    resolved: dict[str, list[str]]
    obstacle: str


async def review(
    form: ReviewForm, inspect: Callable[[TrainOptions], Awaitable[Inspection]]
) -> Review:
    """A column that is left out is not read, so a first reading leaves none out."""
    given = form.model_dump(exclude_unset=True, exclude={"ticked", "unticked", *DIRECTIONS})
    try:
        whole = await inspect(TrainOptions(**given))
        target = whole.target
    except InvalidInputError as error:
        if error.code != "unknown_column" or not form.target:
            raise
        # The chosen target is gone, and no guess may take its place unnoticed.
        whole, target = await inspect(TrainOptions(**given | {"target": None})), None

    options = _options_to_change(whole)
    resolved = _resolved(form, whole, options)
    chosen = whole
    if target and resolved:
        chosen = await inspect(TrainOptions(**given | resolved | {"target": target}))
    reasons = _reasons(chosen) | dict.fromkeys(resolved.get("exclude", ()), Reason.EXCLUDED)
    rows = [
        ColumnRow(
            column,
            ticked=_is_ticked(reason := reasons.get(column.name, "")),
            can_change=bool(options[column.name]),
            reason="" if reason == Reason.EXCLUDED else reason,
            direction=next((x for x in DIRECTIONS if column.name in resolved.get(x, ())), ""),
        )
        for column in whole.columns
    ]
    if not target:
        return Review(chosen, None, rows, {}, NO_TARGET)
    obstacle = chosen.obstacle.message if chosen.obstacle else ""
    return Review(chosen, target, rows, resolved | {"target": [target]}, obstacle)


def _reasons(inspection: Inspection) -> dict[str, str]:
    return {dropped.name: dropped.reason for dropped in inspection.dropped}


def _is_ticked(reason: str) -> bool:
    """A redundant column stays ticked: it counts again once one that it follows from is out."""
    return reason in ("", Reason.REDUNDANT)


def _options_to_change(whole: Inspection) -> dict[str, str | None]:
    """For each column, the option to name it in if its box is changed; None if it cannot be."""
    reasons = _reasons(whole)

    def option(column: ColumnReport) -> str | None:
        reason = reasons.get(column.name, "")
        if _is_ticked(reason):
            return "exclude"
        return INSISTING.get(column.type) if reason.startswith(GUESSES) else None

    return {column.name: option(column) for column in whole.columns}


def _resolved(
    form: ReviewForm, whole: Inspection, options: dict[str, str | None]
) -> dict[str, list[str]]:
    resolved: dict[str, list[str]] = {}
    for column in whole.columns:
        if (name := column.name) == whole.target or not (option := options[name]):
            continue
        by_default = option == "exclude"
        ticked = name not in form.unticked if by_default else name in form.ticked
        if ticked != by_default:
            resolved.setdefault(option, list(getattr(form, option))).append(name)
        for direction in DIRECTIONS if ticked and column.type != "category" else ():
            if name in getattr(form, direction):
                resolved.setdefault(direction, []).append(name)
    return resolved
