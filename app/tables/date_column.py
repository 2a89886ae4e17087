"""A column of dates, with the order of day and month settled from all of its rows."""

from functools import lru_cache

import numpy as np

from app.errors import InvalidInputError
from app.options.reading import DateOrder
from app.tables.cells import FEW_CELLS, Cells, Tally
from app.tables.conventions import are_few, settle
from app.tables.dates import ORDERS, TIME_OF_DAY, likely_orders, read_date
from app.tables.digest import Digest, Form, Parsed
from app.tables.evidence import Attempt, Evidence
from app.tables.formats import DateFormat
from app.tables.wording import quote

_LONGEST = 500


def parse_dates(cells: Cells) -> Parsed:
    words = cells.text()
    if len(words) >= FEW_CELLS and words.head(FEW_CELLS).str.contains(TIME_OF_DAY).any():
        # Without their times, the cells have few distinct values. A time alone is not a blank.
        tally = Tally.of(words.str.replace(rf"(\S){TIME_OF_DAY}", "${1}"))
    else:
        tally = cells.once(Tally.of_cells)
    forms: dict[Form, int] = {}
    read = [_read_one(text[:_LONGEST]) for text in tally.texts]
    codes = [forms.setdefault(form, len(forms)) for form, _ in read]
    first, *others = np.array([days for _, days in read]).reshape(-1, len(ORDERS)).T
    same = first[tally.codes]
    readings = [same] + [
        same if np.array_equal(first, other, equal_nan=True) else other[tally.codes]
        for other in others
    ]
    form_codes = np.array(codes, np.int16)[tally.codes]
    return Parsed(len(words), None, {}, None, words, readings, list(forms), form_codes)


@lru_cache(maxsize=1 << 15)  # the parts of a file repeat one another
def _read_one(text: str) -> tuple[Form, list[float]]:
    orders = len(likely_orders(text))
    if orders == 1:
        days = [read_date(text, ORDERS[0])] * len(ORDERS)
    else:
        days = [read_date(text, order) for order in ORDERS]
    return Form.of(text, days, orders=orders), days


def read_dates(evidence: Evidence, learned: DateFormat | None = None) -> Attempt:
    digest: Digest = evidence.of("dates")

    def attempt(
        order: DateOrder,
        known: DateOrder | None,
        unread: frozenset[Form] = frozenset(),
        problem: InvalidInputError | None = None,
    ) -> Attempt:
        place, format = ORDERS.index(order), DateFormat(order=known)
        accepted = digest.read_by(place) - unread
        return Attempt(evidence, format, digest, parse_dates, place, accepted, problem)

    if order := evidence.sheet.options.date_order:
        return attempt(order, order)
    habit = learned.order if learned else None
    likely = max([1, *(form.orders for form in digest.groups)])
    if likely == 1:
        return attempt(ORDERS[0], habit)
    places = {order: i for i, order in enumerate(ORDERS) if i < likely or order == habit}
    verdict = settle(digest, places, habit)
    order, doubtful = verdict.convention, verdict.doubtful
    if not doubtful or habit:
        return attempt(order, order if verdict.shown else habit)
    if learned and are_few(digest, doubtful, digest.read_by(places[order])):
        return attempt(order, None, doubtful)
    cell = digest.examples(doubtful)[0]
    choices = [f"date_order={o}" for o in places if not np.isnan(read_date(cell.text, o))]
    problem = InvalidInputError(
        "ambiguous_date",
        f"{quote(evidence.name)}: {evidence.census.cite(cell)} could be more than one date, and "
        f"the column does not settle which. Set {' or '.join(choices)}.",
    )
    return attempt(order, None, problem=problem)
