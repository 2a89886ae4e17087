"""A column of numbers: one decimal mark and one unit, decided from all of its rows."""

import re
from collections import Counter
from dataclasses import replace
from typing import Literal

import numpy as np

from pricefit.errors import InvalidInputError, Notice
from pricefit.options.reading import DecimalMark
from pricefit.tables.cells import Cell, Cells, Locate
from pricefit.tables.names import quote
from pricefit.tables.types.bulk import parse_numbers
from pricefit.tables.types.column import ColumnStats, Conventions, Converted, NumberFormat, Scan
from pricefit.tables.types.number import MARKS, is_currency, parse_number, unit_fits, unit_key
from pricefit.tables.types.patterns import Pattern, PatternCounts, Patterns, Reading, Rule, Verdict

# Up to so many values, numbers with a recurring word among them are a category.
FEW_LEVELS = 12
_WRITTEN_WITH_POINTS = {"$", "£", "₹", "¥"}
# A lone m is more often metres than millions.
_MULTIPLE = re.compile(
    r"(?:^|\W)(?:M|B|L(?=$)(?<= L)|(?<= )m"
    r"|(?i:k|mn|mln|mio|bn|tsd|cr|(?:thousand|million|billion|lakh|lac|crore)s?))(?:$|[ .$€£])"
)


def count_numbers(cells: Cells, locate: Locate) -> PatternCounts:
    counts = PatternCounts()
    if cells.words is not None:
        varied = cells.text().head(1_000).n_unique() > 4 * FEW_LEVELS
        counts = replace(cells.cached(parse_numbers).count(locate), varied=varied)
    if cells.numbers is not None:
        values = cells.numbers.to_numpy()
        both = values[:100], values  # the first few mostly tell
        fraction = any((np.floor(some) < some).any() for some in both)
        binary = not fraction and not any(((some < 0) | (some > 1)).any() for some in both)
        origin: Literal["parsed", "stored"] = "parsed" if cells.parsed else "stored"
        pattern = Pattern((1, 1), origin, binary=binary, fractions=(fraction, fraction))
        # Zeros matter only among units, and a column with units is scanned as text.
        zeros = 0 if cells.parsed else int(np.count_nonzero(values == 0))
        others = len(values) - cells.numbers.null_count() - zeros
        counts.sizes.update(+Counter({pattern: others, pattern._replace(zero=True): zeros}))
        if others and not cells.parsed:
            row = 0 if abs(values[0]) > 0 else int((np.abs(values) > 0).argmax())
            counts.first[pattern] = [locate(row, f"{values[row]:.15g}")]
    return counts


def convert_numbers(rule: Rule, cells: Cells) -> Converted:
    if cells.numbers is None and cells.words is not None and not cells.words.has_nulls():
        return cells.cached(parse_numbers).convert(rule)
    values = np.full(len(cells), np.nan) if cells.numbers is None else cells.numbers.to_numpy()
    unreadable = {}
    if any(pattern.origin == "stored" for pattern in rule.rejected):
        # Stored numbers have no unit, so among numbers that have one only their zeros fit.
        unreadable = {int(at): f"{values[at]:.15g}" for at in np.flatnonzero(abs(values) > 0)}
        values = np.where(values == 0, 0, np.nan)
    if cells.words is None:
        return values, unreadable
    parsed = cells.cached(parse_numbers)
    read, bad = parsed.convert(rule)
    values = values.copy()
    values[parsed.rows] = read
    return values, bad | unreadable


def number_scan(stats: ColumnStats) -> Scan:
    """The CSV parser reads 1.200 as 1.2. Where it may mean 1200, the text is read again."""
    found = stats.found["numbers"].sizes if "numbers" in stats.found else ()
    mixed = {"parsed", "text"} <= {pattern.origin for pattern in found if any(pattern.readings)}
    commas = (
        stats.learned and _expected_mark(stats) == "," and not stats.conventions.options.decimal
    )
    return "numbers as text" if mixed or commas else "numbers"


def read_numbers(stats: ColumnStats) -> Reading:
    scan, table = number_scan(stats), stats.conventions
    counts: PatternCounts = stats.found[scan]
    learned = stats.learned if isinstance(stats.learned, NumberFormat) else None
    expected = _expected_mark(stats)
    if table.options.decimal:
        verdict = Verdict(MARKS.index(table.options.decimal), shown=True)
    else:
        custom = 0 if table.points_by_custom else None
        verdict = counts.settle(range(len(MARKS)), MARKS.index(expected) if expected else custom)
    convention = verdict.convention
    read = counts.read_by(convention, or_another=bool(learned and not table.options.decimal))
    name, problem, notices = quote(stats.name), None, []

    def how_read(cell: Cell) -> str:
        return f"{stats.cite(cell)} was read as {parse_number(cell.text)[1][convention]:.15g}"

    if verdict.doubtful and not (learned and expected and expected == learned.decimal):
        cell = counts.examples(verdict.doubtful)[0]
        customary = _is_customary(table, cell.text)
        if (verdict.contested and not learned) or not (expected or customary):
            # In a file to be priced, a few doubtful cells are only bad cells.
            if learned and 2 * counts.count(verdict.doubtful) <= counts.count(read):
                read -= verdict.doubtful
            else:
                problem = _ambiguity(stats, cell)
        elif expected and not customary:
            message = (
                f"{name}: {how_read(cell)}, by the decimal mark of other columns. "
                f"If that is wrong, set decimal={MARKS[1 - convention]}"
            )
            notices.append(Notice("decimal_assumed", message))

    unit, accepted = _one_unit(counts, read, learned)
    if (
        unit
        and _MULTIPLE.search(unit)
        and (cells := counts.examples(p for p in accepted if p.unit))
    ):
        message = f"{name} is in the unit {quote(unit)}, which is not multiplied out"
        notices.append(Notice("unit_kept", f"{message}: {how_read(cells[0])}."))
    mark = learned.decimal if learned else None
    if verdict.shown or verdict.doubtful:
        mark = MARKS[convention]
    elif any(pattern.origin != "text" and pattern.fractions[0] for pattern in counts.sizes):
        mark = "."
    elif table.marks == {","}:
        mark = ","
    if yes_no := learned.yes_no if learned else bool(accepted) and all(p.binary for p in accepted):
        accepted |= {pattern for pattern in counts.sizes if pattern.binary}
    format = NumberFormat(decimal=mark, unit=learned.unit if learned else unit, yes_no=yes_no)
    convert = convert_numbers if scan == "numbers" else _convert_text
    return Reading(format, counts, convention, accepted, convert, problem, notices)


def _convert_text(rule: Rule, cells: Cells) -> Converted:
    return convert_numbers(rule, cells.as_text())


def _expected_mark(stats: ColumnStats) -> DecimalMark | None:
    """The learned mark, unless the file's other columns show one that training did not have."""
    table = stats.conventions
    shown = next(iter(table.marks)) if len(table.marks) == 1 else None
    if isinstance(stats.learned, NumberFormat) and (shown is None or shown in table.learned_marks):
        return stats.learned.decimal or shown
    return shown


def _is_customary(table: Conventions, cell: str) -> bool:
    """Whether a cell such as 1,234 or 1.234 can safely be taken to have a decimal point."""
    unit = parse_number(cell)[0].unit
    if "," in table.marks:
        return False
    if re.search(r",\d", cell):
        return table.points_by_custom or unit_key(unit) in _WRITTEN_WITH_POINTS
    # €640.000 and 45.000 km are not what programs write, nor is text in a workbook.
    return table.points_by_custom and not unit and not table.is_workbook


def _one_unit(
    counts: PatternCounts, read: Patterns, learned: NumberFormat | None
) -> tuple[str | None, Patterns]:
    """The column's unit, and the patterns that are in it."""
    if not any(pattern.unit for pattern in read):
        return None, read
    units: Counter[str] = Counter()
    by_key: Counter[str] = Counter()
    for pattern in read:
        units[pattern.unit] += counts.sizes[pattern]
        by_key[unit_key(pattern.unit)] += counts.sizes[pattern]
    named = [unit for unit in units if unit]
    one_sign = len(set(map(unit_key, named))) == 1
    if learned:
        unit = learned.unit or ""
        fits = {u for u in units if unit_fits(u, unit) and (unit or not u or one_sign)}
    else:
        one_currency = one_sign and all(map(is_currency, named))
        candidates = named if one_currency else units
        unit = min(candidates, key=lambda u: (-by_key[unit_key(u)], -units[u], u))
        fits = {u for u in units if unit_key(u) == unit_key(unit) or one_currency}
    # Zero is the same in any unit.
    return unit or None, frozenset(p for p in read if p.unit in fits or p.zero)


def _ambiguity(stats: ColumnStats, cell: Cell) -> InvalidInputError:
    point, comma = parse_number(cell.text)[1]
    return InvalidInputError(
        "ambiguous_number",
        f"{quote(stats.name)}: {stats.cite(cell)} is {point:.15g} with decimal=. and "
        f"{comma:.15g} with decimal=, and the column does not settle which. Set one of the two.",
    )
