"""A column of dates, with the order of day and month settled from all of its rows."""

import numpy as np

from pricefit.errors import InvalidInputError
from pricefit.options.reading import DateOrder
from pricefit.tables.conventions import are_few, settle
from pricefit.tables.dates import ORDERS, read_date
from pricefit.tables.days import parse_dates
from pricefit.tables.digest import Digest, Form
from pricefit.tables.evidence import Attempt, Evidence
from pricefit.tables.formats import DateFormat
from pricefit.tables.wording import quote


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
