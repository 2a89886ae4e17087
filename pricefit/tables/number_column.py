"""A column of numbers: one decimal mark and one unit, settled from all of its rows."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from pricefit.errors import InvalidInputError, Notice
from pricefit.options.reading import DecimalMark
from pricefit.tables.amounts import parse_numbers, parse_spelled
from pricefit.tables.conventions import Verdict, are_few, settle
from pricefit.tables.digest import Digest, Form
from pricefit.tables.evidence import Attempt, Evidence
from pricefit.tables.formats import NumberFormat
from pricefit.tables.numbers import (
    MARKS,
    Amount,
    is_currency,
    other_mark,
    split_amount,
    unit_fits,
    unit_key,
)
from pricefit.tables.section import Cell
from pricefit.tables.sheet import RawTable
from pricefit.tables.wording import quote

_WRITTEN_WITH_POINTS = {"$", "£", "₹", "¥"}
# A lone m is more often metres.
_MULTIPLE = re.compile(
    r"(?:^|\W)(?:M|B|L(?=$)(?<= L)|(?<= )m"
    r"|(?i:k|mn|mln|mio|bn|tsd|cr|(?:thousand|million|billion|lakh|lac|crore)s?))(?:$|[ .$€£])"
)


@dataclass(frozen=True)
class Learned:
    format: NumberFormat
    marks: Collection[DecimalMark]
    """The decimal marks of all the training file's columns."""


def read_numbers(evidence: Evidence, learned: Learned | None = None) -> Attempt:
    sheet, option = evidence.sheet, evidence.sheet.options.decimal
    habit = _habit(sheet, learned)
    spelled = bool(learned and habit == "," and option is None)
    digest: Digest = evidence.of("spelled" if spelled else "numbers")
    if digest.spelled and any(form.origin == "parsed" for form in digest.groups):
        # What one part shows may change how the plain numbers of another are read.
        spelled, digest = True, evidence.of("spelled")

    verdict: Verdict[DecimalMark]
    if option:
        verdict = Verdict(option, shown=True)
    else:
        custom: DecimalMark | None = "." if sheet.points_by_custom else None
        verdict = settle(digest, {mark: i for i, mark in enumerate(MARKS)}, habit or custom)
    place = MARKS.index(verdict.convention)
    read = digest.read_by(place)
    problem, notices = None, []
    if verdict.doubtful and not (learned and habit and habit == learned.format.decimal):
        cell = digest.examples(verdict.doubtful)[0]
        customary = _is_customary(sheet, _amount(cell))
        if (verdict.contested and not learned) or not (habit or customary):
            if learned and are_few(digest, verdict.doubtful, read):
                read -= verdict.doubtful
            else:
                problem = _ambiguity(evidence, cell)
        elif habit and not customary:
            notices.append(_assumed(evidence, cell, verdict.convention))

    unit, accepted = _one_unit(digest, read, learned)
    if (
        unit
        and _MULTIPLE.search(unit)
        and (cells := digest.examples(f for f in accepted if f.unit))
    ):
        notices.append(_multiple(evidence, cells[0], verdict.convention, unit))
    mark: DecimalMark | None = None
    if verdict.shown or verdict.doubtful:
        mark = verdict.convention
    elif any(form.origin != "words" and form.fractions[0] for form in digest.groups):
        mark = "."
    elif sheet.marks == {","}:
        mark = ","
    if learned:
        mark, unit = mark or learned.format.decimal, learned.format.unit
    parse, format = (
        parse_spelled if spelled else parse_numbers,
        NumberFormat(decimal=mark, unit=unit),
    )
    return Attempt(evidence, format, digest, parse, place, accepted, problem, tuple(notices))


def _habit(sheet: RawTable, learned: Learned | None) -> DecimalMark | None:
    """The mark to expect: the learned one, unless the file's other columns show a new one."""
    shown = next(iter(sheet.marks)) if len(sheet.marks) == 1 else None
    if learned and (shown is None or shown in learned.marks):
        return learned.format.decimal or shown
    return shown


def _is_customary(sheet: RawTable, amount: Amount) -> bool:
    """Whether a cell such as 1,234 or 1.234 can safely be taken to have a decimal point."""
    if "," in sheet.marks:
        return False
    if "," in amount.digits:
        return sheet.points_by_custom or unit_key(amount.unit) in _WRITTEN_WITH_POINTS
    # €640.000 and 45.000 km are not what programs write, nor is text in a workbook.
    return sheet.points_by_custom and not amount.unit and sheet.layout.sheet is None


def _one_unit(
    digest: Digest, read: frozenset[Form], learned: Learned | None
) -> tuple[str | None, frozenset[Form]]:
    """The column's unit, and the forms that are in it."""
    if not any(form.unit for form in read):
        return None, read
    counts: Counter[str] = Counter()
    by_key: Counter[str] = Counter()
    for form in read:
        counts[form.unit] += digest.groups[form].size
        by_key[unit_key(form.unit)] += digest.groups[form].size
    named = [unit for unit in counts if unit]
    one_sign = len(set(map(unit_key, named))) == 1
    if learned:
        unit = learned.format.unit or ""
        fits = {u for u in counts if unit_fits(u, unit) and (unit or not u or one_sign)}
    else:
        one_currency = one_sign and all(map(is_currency, named))
        candidates = named if one_currency else counts
        unit = min(candidates, key=lambda u: (-by_key[unit_key(u)], -counts[u], u))
        fits = {u for u in counts if unit_key(u) == unit_key(unit) or one_currency}
    # Zero is the same in any unit.
    return unit or None, frozenset(form for form in read if form.unit in fits or form.zero)


def _amount(cell: Cell) -> Amount:
    amount = split_amount(cell.text)
    assert amount is not None
    return amount


def _assumed(evidence: Evidence, cell: Cell, mark: DecimalMark) -> Notice:
    return Notice(
        "decimal_assumed",
        f"{quote(evidence.name)}: {evidence.census.cite(cell)} was read as "
        f"{_amount(cell).value(mark):.15g}, by the decimal mark of other columns. "
        f"If that is wrong, set decimal={other_mark(mark)}",
    )


def _multiple(evidence: Evidence, cell: Cell, mark: DecimalMark, unit: str) -> Notice:
    return Notice(
        "unit_kept",
        f"{quote(evidence.name)} is in the unit {quote(unit)}, which is not multiplied out: "
        f"{evidence.census.cite(cell)} was read as {_amount(cell).value(mark):.15g}.",
    )


def _ambiguity(evidence: Evidence, cell: Cell) -> InvalidInputError:
    point, comma = map(_amount(cell).value, MARKS)
    return InvalidInputError(
        "ambiguous_number",
        f"{quote(evidence.name)}: {evidence.census.cite(cell)} is {point:.15g} with decimal=. and "
        f"{comma:.15g} with decimal=, and the column does not settle which. Set one of the two.",
    )
