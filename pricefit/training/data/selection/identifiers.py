"""Columns that name rows and measure nothing: row numbers, ids and phone numbers."""

import re
from collections.abc import Iterable

import numpy as np

from pricefit.model.summary import Reason
from pricefit.tables import name_words
from pricefit.training.data.selection.head import Head

ROW_NUMBER = re.compile(
    r"(?:s[lr]? ?)?no|nr|case|obs|row(?: ?(?:names?|num(?:ber)?))?|serial|index|idx|order"
)
ID = re.compile(
    r"^(?:pid|ref|reference|id .*)$|\b(?:id|[ug]uid|mls|apn|vin|sku|deed|tel|(?:tele)?phone|fax)$"
    r"|\b(?:id|mls|sale|deed|doc|document|transaction|instrument|parcel|folio|listing|property"
    r"|order|invoice|receipt|contract|account|record|case|serial|stock|ref|reference|tel"
    r"|(?:tele)?phone|mobile|contact|fax) ?(?:no|nr|nbr|num|number|key|ref)$"
)
# A sale can be listed twice, so not quite every id need be distinct.
DISTINCT_IDS = 0.8
# Numbers such as a shop's id are read as a category if there are no more than this.
MOST_CODES = 100
FEWEST_SALES = 5


def names_row_numbers(name: str) -> bool:
    return ROW_NUMBER.fullmatch(_words(name)) is not None


def names_ids(name: str) -> bool:
    return ID.search(_words(name)) is not None


def _words(name: str) -> str:
    return name_words(name.replace("#", " no "))


def id_reason(head: Head, name: str) -> Reason | None:
    """What a column that is named like an id is, if its values bear the name out.

    `CODE` is a number that recurs. Text that recurs is a category like any other.
    """
    column, values = head.table.columns[name], np.sort(head.values(name))
    values = values[: values.searchsorted(np.nan)]
    if column.format.type == "date" or (values != np.round(values)).any():
        return None
    distinct = 1 + np.count_nonzero(np.diff(values))
    if distinct >= DISTINCT_IDS * len(values):
        return Reason.ROW_ID
    is_number = column.format.type == "number" and not column.format.unit
    return Reason.CODE if is_number and distinct > 2 and names_ids(name) else None


def has_few_codes(head: Head, name: str) -> bool:
    return id_reason(head, name) == Reason.CODE and len(np.unique(head.values(name))) <= MOST_CODES


def find_sale_id(head: Head, ids: Iterable[str], target: str, others: list[str]) -> str | None:
    """The id, if any, whose rows share a price and differ in `others`: one sale on several rows."""
    joined = {name: _rows_joined(head, name, target, others) for name in ids}
    return max(filter(joined.get, joined), key=joined.__getitem__, default=None)


def _rows_joined(head: Head, name: str, target: str, others: list[str]) -> int:
    ids, prices = head.values(name), head.values(target)
    if np.diff(np.sort(ids)).all():
        return 0
    order = np.argsort(ids)
    order = order[~np.isnan(ids[order] + prices[order])]
    _, starts, rows = np.unique(ids[order], return_index=True, return_counts=True)
    if len(starts) < FEWEST_SALES or not np.ptp(prices[order]):
        return 0
    lowest, highest = (each.reduceat(prices[order], starts) for each in (np.minimum, np.maximum))
    repeats = (rows - 1) * (lowest == highest)
    # The id of a house or of a shop recurs too, but at other prices.
    if 2 * repeats.sum() <= (rows - 1).sum():
        return 0
    within = np.repeat(repeats > 0, rows)
    firsts, members = np.repeat(order[starts], rows)[within], order[within]
    columns = map(head.values, others)
    # Rows that agree in everything share a fold already.
    alike = all(np.array_equal(each[firsts], each[members], equal_nan=True) for each in columns)
    return 0 if alike else int(repeats.sum())
