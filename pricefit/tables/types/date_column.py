"""A column of dates, with the order of day and month decided from all of its rows."""

from operator import itemgetter

import numpy as np

from pricefit.errors import InvalidInputError, Notice, counted
from pricefit.tables.cells import FEW_CELLS, Cells, factorize, factorize_cells
from pricefit.tables.names import quote
from pricefit.tables.types.column import ColumnStats, Converted, DateFormat
from pricefit.tables.types.date import ORDERS, TIME_OF_DAY, is_placeholder, parse_date
from pricefit.tables.types.patterns import (
    ANY_WORDS,
    MOST_UNITS,
    Parsed,
    Pattern,
    PatternCounts,
    Patterns,
    Reading,
    Rule,
    Verdict,
)


def parse_dates(cells: Cells) -> Parsed:
    words = cells.text()
    if len(words) >= FEW_CELLS and words.head(FEW_CELLS).str.contains(TIME_OF_DAY).any():
        # Without their times, the cells have few distinct values. A time alone is not a blank.
        texts, picks = factorize(words.str.replace(rf"(\S){TIME_OF_DAY}", "${1}"))
    else:
        texts, picks = cells.cached(factorize_cells)
    # Every chunk goes over thousands of dates, so these loops are left to `map`.
    parsed = list(map(parse_date, map(itemgetter(slice(500)), texts)))
    own = list(map(itemgetter(0), parsed))
    if sum(not any(pattern.readings) for pattern in set(own)) > MOST_UNITS:
        rare = Pattern((0, 0, 0), unit=ANY_WORDS, likely=1)
        own = [rare if pattern.unit and pattern.origin == "text" else pattern for pattern in own]
    patterns = {pattern: code for code, pattern in enumerate(dict.fromkeys(own))}
    codes = np.array(list(map(patterns.get, own)), np.int16)[picks]
    days = np.frombuffer(b"".join(map(itemgetter(1), parsed))).reshape(-1, len(ORDERS)).T.copy()
    first = days[0][picks]
    readings = [first if np.array_equal(days[0], d, equal_nan=True) else d[picks] for d in days]
    return Parsed(words, np.arange(len(words)), readings, list(patterns), codes)


def read_dates(stats: ColumnStats) -> Reading:
    counts: PatternCounts = stats.found["dates"]
    learned = stats.learned if isinstance(stats.learned, DateFormat) else None
    real = [p.decade for p in counts.sizes if any(p.readings) and not p.placeholder]
    decades = learned.decades if learned else (min(real), max(real)) if real else None
    blank = frozenset(pattern for pattern in counts.sizes if is_placeholder(pattern, decades))
    notices = [_about_placeholders(stats, counts, blank)] if blank else []

    given = stats.conventions.options.date_order
    order = given or (learned.order if learned else None)
    expected = ORDERS.index(order) if order else None
    likely = max((pattern.likely for pattern in counts.sizes), default=1)
    orders = [at for at in range(len(ORDERS)) if at < likely or at == expected]
    if given or likely == 1:
        verdict = Verdict(expected or 0, shown=False)
    else:
        verdict = counts.settle(orders, expected)
    convention, problem = verdict.convention, None
    accepted = counts.read_by(convention, or_another=bool(learned and not given)) - blank
    if verdict.doubtful and not order:
        # In a file to be priced, a few doubtful cells are only bad cells.
        if learned and 2 * counts.count(verdict.doubtful) <= counts.count(accepted):
            accepted -= verdict.doubtful
        else:
            cell = counts.examples(verdict.doubtful)[0]
            readings = parse_date(cell.text)[0].readings
            choices = " or ".join(f"date_order={ORDERS[at]}" for at in orders if readings[at])
            problem = InvalidInputError(
                "ambiguous_date",
                f"{quote(stats.name)}: {stats.cite(cell)} could be more than one date, and "
                f"the column does not settle which. Set {choices}.",
            )
    format = DateFormat(order=ORDERS[convention] if verdict.shown else order, decades=decades)
    missing = dict.fromkeys(blank, np.nan)
    return Reading(format, counts, convention, accepted, _convert, problem, notices, missing)


def _about_placeholders(stats: ColumnStats, counts: PatternCounts, blank: Patterns) -> Notice:
    return Notice(
        "placeholder_dates",
        f"{quote(stats.name)}: {counted(counts.count(blank), 'placeholder')} far from its other "
        f"dates, treated as blank: {', '.join(map(stats.cite, counts.examples(blank)))}.",
    )


def _convert(rule: Rule, cells: Cells) -> Converted:
    return cells.cached(parse_dates).convert(rule)
