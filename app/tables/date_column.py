"""A column of dates, with the order of day and month settled from all of its rows."""

from functools import partial

import numpy as np

from app.errors import InvalidInputError
from app.tables.cells import FEW_CELLS, Tally
from app.tables.column import Attempt, Raw, leave_unread
from app.tables.conventions import settle
from app.tables.dates import ORDERS, TIME_OF_DAY, likely_orders, read_date
from app.tables.formats import DateFormat
from app.tables.wording import quote


def read_dates(raw: Raw, learned: DateFormat | None = None) -> Attempt:
    words = raw.cells.text()
    raw = Raw(raw.name, raw.cells.as_words(), raw.sheet)
    if len(words) >= FEW_CELLS and words.head(FEW_CELLS).str.contains(TIME_OF_DAY).any():
        # Without their times, the cells have few distinct values.
        words = words.str.replace(TIME_OF_DAY, "")
    tally = Tally.of(words)
    if order := raw.sheet.options.date_order:
        return Attempt(raw, DateFormat(order=order), tally.floats(partial(read_date, order=order)))

    habit = learned.order if learned else None
    likely = {habit or ORDERS[0]}.union(*map(likely_orders, tally.texts))
    readings = {o: tally.floats(partial(read_date, order=o)) for o in ORDERS if o in likely}
    if len(readings) == 1:
        return Attempt(raw, DateFormat(order=habit), readings.popitem()[1])
    verdict = settle(readings, habit)
    values = readings[verdict.convention]
    problem = None
    if verdict.doubtful is not None and habit is None:
        row = int(verdict.doubtful.argmax())
        choices = [f"date_order={o}" for o in readings if not np.isnan(readings[o][row])]
        problem = InvalidInputError(
            "ambiguous_date",
            f"{quote(raw.name)}: {raw.cite(row)} could be more than one date, and the column "
            f"does not settle which. Set {' or '.join(choices)}.",
        )
        if learned and leave_unread(values, verdict.doubtful):
            problem = None
    order = verdict.convention if verdict.shown else habit
    return Attempt(raw, DateFormat(order=order), values, problem)
