"""A column of numbers: one decimal mark and one unit, settled from all of its rows."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from app.errors import InvalidInputError, Notice
from app.tables.amounts import Amounts, read_amounts
from app.tables.cells import FEW_CELLS, Floats, sample
from app.tables.column import Attempt, Raw, leave_unread
from app.tables.conventions import Verdict, settle
from app.tables.formats import DecimalMark, NumberFormat
from app.tables.numbers import MARKS, is_currency, other_mark, split_amount, unit_fits, unit_key
from app.tables.wording import quote

_WRITTEN_WITH_POINTS = {"$", "£", "₹", "¥"}


@dataclass(frozen=True)
class Learned:
    format: NumberFormat
    marks: Collection[DecimalMark]
    """The decimal marks of all the training file's columns."""


def read_numbers(raw: Raw, learned: Learned | None = None) -> Attempt:
    habit = _habit(raw, learned)
    option = raw.sheet.options.decimal
    if raw.cells.parsed and learned and habit == "," and option is None:
        raw = Raw(raw.name, raw.cells.as_words(), raw.sheet)
    numbers, words = raw.cells.numbers, raw.cells.words
    stored = None if numbers is None else numbers.to_numpy()
    if words is None:
        assert stored is not None
        return Attempt(raw, _format(raw, learned, _mark_of(stored)), stored)

    if option:
        verdict, amounts = Verdict(option, shown=True, doubtful=None), read_amounts(words, option)
    else:
        verdict, amounts = _settle_mark(words, habit or _habit_of_format(raw))
    values = amounts.values
    problem, notices = None, []
    as_learned = learned and habit and habit == learned.format.decimal
    if verdict.doubtful is not None and not as_learned:
        row = int(verdict.doubtful.argmax())
        if (verdict.contested and not learned) or not (habit or _is_customary(raw, row)):
            problem = _ambiguity(raw, row)
            if learned and leave_unread(values, verdict.doubtful):
                problem = None
        elif habit and not _is_customary(raw, row):
            message = (
                f"{quote(raw.name)}: {raw.cite(row)} was read as {values[row]:.15g}, by the "
                f"decimal mark of other columns. If that is wrong, set decimal={other_mark(habit)}"
            )
            notices.append(Notice("decimal_assumed", message))

    unit = _keep_one_unit(amounts, stored, learned)
    known = verdict.shown or verdict.doubtful is not None
    mark = verdict.convention if known else _mark_of(stored)
    return Attempt(raw, _format(raw, learned, mark, unit), values, problem, tuple(notices))


def _habit(raw: Raw, learned: Learned | None) -> DecimalMark | None:
    """The mark to expect: the learned one, unless the file's other columns show a new one."""
    shown = next(iter(raw.sheet.marks)) if len(raw.sheet.marks) == 1 else None
    if learned and (shown is None or shown in learned.marks):
        return learned.format.decimal or shown
    return shown


def _habit_of_format(raw: Raw) -> DecimalMark | None:
    layout = raw.sheet.layout
    return "." if layout.format != "csv" or layout.delimiter == "," else None


def _is_customary(raw: Raw, row: int) -> bool:
    """Whether a cell such as 1,234 or 1.234 can safely be taken to have a decimal point."""
    amount = split_amount(raw.cells.at(row))
    if amount is None or "," in raw.sheet.marks:
        return False
    usual = _habit_of_format(raw) == "."
    if "," in amount.digits:
        return usual or unit_key(amount.unit) in _WRITTEN_WITH_POINTS
    # €640.000 and 45.000 km are not what programs write, nor is text in a workbook.
    return usual and not amount.unit and raw.sheet.layout.sheet is None


def _settle_mark(
    words: pl.Series, habit: DecimalMark | None
) -> tuple[Verdict[DecimalMark], Amounts]:
    readings: dict[DecimalMark, Amounts] = {}
    if len(words) - words.null_count() >= FEW_CELLS:
        # Most columns need one reading: a sample shows the mark, and no cell speaks against it.
        guess, _ = _settle_mark(pl.Series(sample(words)), habit)
        mark = guess.convention
        amounts = readings[mark] = read_amounts(words, mark)
        unread = words.gather(np.flatnonzero(np.isnan(amounts.values)))
        unopposed = np.isnan(read_amounts(unread, other_mark(mark)).values).all()
        if unopposed and (guess.shown or not words.str.contains("[.,．，]").any()):
            return guess, amounts
    readings = {mark: readings.get(mark) or read_amounts(words, mark) for mark in MARKS}
    verdict = settle({mark: amounts.values for mark, amounts in readings.items()}, habit)
    return verdict, readings[verdict.convention]


def _keep_one_unit(amounts: Amounts, stored: Floats | None, learned: Learned | None) -> str | None:
    """Add the stored numbers to the values, blank those in another unit, and name the unit."""
    values, units, codes = amounts.values, amounts.units, amounts.unit_codes
    if stored is not None:
        np.copyto(values, stored, where=~np.isnan(stored))
    if len(units) == 1:
        return None
    if codes.min() == codes.max() and not learned:
        return units[codes[0]] or None
    counts = np.bincount(codes[~np.isnan(values)], minlength=len(units)).tolist()
    keys = [unit_key(unit) for unit in units]
    by_key: Counter[str] = Counter()
    for key, count in zip(keys, counts, strict=True):
        by_key[key] += count
    present = [i for i, count in enumerate(counts) if count] or [0]
    signs = {keys[i] for i in present if i}
    one_currency = len(signs) == 1 and all(is_currency(units[i]) for i in present if i)
    if learned:
        unit = learned.format.unit or ""
        fits = [unit_fits(u, unit) and bool(unit or not u or len(signs) == 1) for u in units]
    else:
        candidates = [i for i in present if i] if one_currency else present
        unit = units[min(candidates, key=lambda i: (-by_key[keys[i]], -counts[i], units[i]))]
        fits = [key == unit_key(unit) or (one_currency and not key) for key in keys]
    # Zero is the same in any unit.
    values[~np.array(fits)[codes] & ((values != 0) | (codes != 0))] = np.nan
    return unit or None


def _format(
    raw: Raw, learned: Learned | None, mark: DecimalMark | None, unit: str | None = None
) -> NumberFormat:
    if mark is None and raw.sheet.marks == {","}:
        mark = ","
    mark = raw.sheet.options.decimal or mark
    if learned:
        return NumberFormat(decimal=mark or learned.format.decimal, unit=learned.format.unit)
    return NumberFormat(decimal=mark, unit=unit)


def _mark_of(stored: Floats | None) -> DecimalMark | None:
    """A point, if any number has a fraction. The first few mostly tell."""
    parts = () if stored is None else (stored[:100], stored)
    return "." if any((np.floor(part) < part).any() for part in parts) else None


def _ambiguity(raw: Raw, row: int) -> InvalidInputError:
    amount = split_amount(raw.cells.at(row))
    assert amount is not None
    return InvalidInputError(
        "ambiguous_number",
        f"{quote(raw.name)}: {raw.cite(row)} is {amount.value('.'):.15g} with decimal=. and "
        f"{amount.value(','):.15g} with decimal=, and the column does not settle which. "
        "Set one of the two.",
    )
