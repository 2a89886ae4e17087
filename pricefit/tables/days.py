"""Reading a column of dates by every order of day and month at once."""

from array import array
from functools import cache, lru_cache
from operator import itemgetter

import numpy as np

from pricefit.tables.cells import FEW_CELLS, Cells, Tally
from pricefit.tables.dates import ORDERS, TIME_OF_DAY, likely_orders, read_date
from pricefit.tables.digest import Form, Parsed

_LONGEST = 500


def parse_dates(cells: Cells) -> Parsed:
    words = cells.text()
    if len(words) >= FEW_CELLS and words.head(FEW_CELLS).str.contains(TIME_OF_DAY).any():
        # Without their times, the cells have few distinct values. A time alone is not a blank.
        tally = Tally.of(words.str.replace(rf"(\S){TIME_OF_DAY}", "${1}"))
    else:
        tally = cells.once(Tally.of_cells)
    # Every part goes over its thousands of dates, so these loops are left to `map`.
    read = list(map(_read_one, map(itemgetter(slice(_LONGEST)), tally.texts)))
    own_forms, days = list(map(itemgetter(0), read)), b"".join(map(itemgetter(1), read))
    forms = {form: code for code, form in enumerate(dict.fromkeys(own_forms))}
    codes = list(map(forms.get, own_forms))
    first, *others = np.frombuffer(days).reshape(-1, len(ORDERS)).T.copy()
    same = first[tally.codes]
    readings = [same] + [
        same if np.array_equal(first, other, equal_nan=True) else other[tally.codes]
        for other in others
    ]
    form_codes = np.array(codes, np.int16)[tally.codes]
    return Parsed(len(words), None, {}, None, words, readings, list(forms), form_codes)


@lru_cache(maxsize=1 << 15)  # the parts of a file repeat one another
def _read_one(text: str) -> tuple[Form, bytes]:
    """The form, and as doubles the day by each order."""
    orders = len(likely_orders(text))
    if orders == 1:
        days = [read_date(text, ORDERS[0])] * len(ORDERS)
    else:
        days = [read_date(text, order) for order in ORDERS]
    return _shared(Form.of(text, days, orders=orders)), array("d", days).tobytes()


@cache
def _shared(form: Form) -> Form:
    """One object for each of the few forms, which then stays in the processor's cache."""
    return form
