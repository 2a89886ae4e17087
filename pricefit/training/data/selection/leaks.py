"""Columns made from the price: another currency, a price per square metre, a total.

A relation must hold for just over half of the rows that have its columns, so blanks and
exceptions do not hide it.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pricefit.core.arrays import Floats, Mask
from pricefit.errors import Notice, listing
from pricefit.model.summary import Reason
from pricefit.tables import name_words
from pricefit.training.data.selection.head import Head

SAMPLE_ROWS = 128
FEWEST_ROWS = 10
# What a relation leaves of the price's spread. Real prices are never this predictable.
UNEXPLAINED = 0.04
# Nor, however wide that spread, does a ratio to them keep within 3%.
WIDEST_RATIO = 0.03
FEWEST_STEPS = 30
MOST_SUSPECTS = 60
MOST_PARTS = 5

MONEY = re.compile(
    r"price|\b(?:per|pp?sf|rate|ratio|cost|rent|amount|tax|vat|duty|fees?|commission|insurance"
    r"|deposit|discount|prix|preis|precio|preco|usd|eur|euros?|gbp|chf|cad|aud|jpy|cny|inr|brl|pln"
    r"|dollars?)\b"
)
TOTAL = re.compile(r"\b(?:(?:sub)?total|sum|gross|net)\b")
# These are set before the sale, however close they come to its price.
EARLIER = re.compile(
    r"\b(?:list|listing|listed|ask|asking|original|new|msrp|rrp|previous|prev|prior|last"
    r"|estimated?|assessed|appraised|reserve)\b"
)
COMPARED = re.compile(r"\b(?:to|over|ratio|diff|difference|discount)\b")


class Leak(NamedTuple):
    """`column` is made from the price and the `parts`. With `named`, its name says so too."""

    column: str
    parts: list[str]
    named: bool

    @property
    def reason(self) -> str:
        parts = f" and {listing(self.parts)}" if self.parts else ""
        return f"{Reason.LEAK}{parts}, so not known before a sale; features= brings it back"


@np.errstate(all="ignore")
def find_leaks(head: Head, numbers: list[str], target: str) -> list[Leak]:
    """Those that are named come first. None involves the `column` of one before it."""
    prices = head.values(target)
    # One row for each price, in order, so that an item that recurs is not taken for a relation.
    every = -(-len(prices) // (16 * SAMPLE_ROWS))
    distinct, rows = np.unique(prices[::every], return_index=True)
    rows = rows[~np.isnan(distinct)] * every
    if len(rows) < FEWEST_ROWS or not numbers:
        return []
    rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), SAMPLE_ROWS)).astype(int)]
    columns = np.array([head.values(name)[rows] for name in numbers])
    found = (
        _judge([numbers[at] for at in relation], target, is_sum=is_sum)
        for relation, is_sum in _relations(columns, prices[rows])
    )
    leaks: list[Leak] = []
    for leak in sorted(filter(None, found), key=lambda leak: not leak.named):
        if {leak.column, *leak.parts}.isdisjoint(each.column for each in leaks):
            leaks.append(leak)
    return leaks


def leak_notices(leaks: list[Leak], target: str) -> Iterator[Notice]:
    if not leaks:
        return
    names = list(dict.fromkeys(name for leak in leaks for name in (leak.column, *leak.parts)))
    who = f"'{names[0]}' gives" if len(names) == 1 else f"Together, {listing(names)} give"
    yield Notice(
        "target_leak",
        f"{who} '{target}' away almost exactly. A column that is worked out from the price is not "
        f"known before a sale: leave it out, as in exclude={','.join(x.column for x in leaks)}.",
    )


def _relations(columns: Floats, prices: Floats) -> Iterator[tuple[list[int], bool]]:
    """The columns of each relation, the likeliest to be derived first, and whether it is a sum."""
    logs, log_prices = (np.log(np.where(each > 0, each, np.nan)) for each in (columns, prices))
    ratios = (logs - log_prices).astype(np.float32)
    tight = min(UNEXPLAINED * float(_spread(log_prices)), WIDEST_RATIO)
    alone = (_spread(ratios) < tight) | _follows(columns)
    yield from (([at], False) for at in np.flatnonzero(alone).tolist())

    values = 1 + np.count_nonzero(np.diff(np.sort(columns)) > 0, axis=1)
    suspects = np.flatnonzero(~alone & (values > 2))
    if not suspects.size:
        return
    suspects = np.sort(suspects[np.argsort(-values[suspects], kind="stable")[:MOST_SUSPECTS]])
    factors = np.vstack([logs[suspects], -logs[suspects]]).astype(np.float32)
    # A blank part of a total is usually nothing.
    terms = np.nan_to_num(np.vstack([-columns[suspects], columns[suspects]]))
    close = UNEXPLAINED * float(_spread(prices))
    # From the right, where derived columns are usually added.
    for at in suspects[values[suspects] >= FEWEST_ROWS][::-1].tolist():
        others = np.tile(suspects != at, 2)
        partners = np.tile(suspects, 2)[others]
        if not partners.size:
            return
        spreads = _spread(ratios[at] + factors[others])
        if spreads.min() < tight < _spread(logs[at]):
            yield [at, int(partners[spreads.argmin()])], False
        elif parts := _parts(columns[at], prices, terms[others], close):
            yield [at, *dict.fromkeys(partners[parts].tolist())], True


def _parts(total: Floats, prices: Floats, terms: Floats, close: float) -> list[int]:
    """A few `terms` that take `total` to the price, each the one that takes it nearest."""
    rest, chosen = total - prices, list[int]()
    spread = _spread(rest)
    while len(chosen) < MOST_PARTS and spread >= close:
        spreads = _spread(rest + terms)
        if not spreads[best := int(spreads.argmin())] < 0.9 * spread:
            break
        rest, spread = rest + terms[best], spreads[best]
        chosen.append(best)
    return chosen if spread < close < _spread(total) else []


def _spread(values: Floats) -> Floats:
    """The width of the shortest half of each line's values; infinite if it has too few."""
    ordered, size = np.sort(values), values.shape[-1]
    present = size - np.count_nonzero(np.isnan(ordered), axis=-1, keepdims=True)
    half = np.maximum(present // 2 + 1, FEWEST_ROWS)
    ends = np.arange(max(size - size // 2, 1)) + half - 1
    last = np.take_along_axis(ordered, np.minimum(ends, size - 1), axis=-1)
    widths = np.where(ends < present, last - ordered[..., : ends.shape[-1]], np.inf)
    return np.fmin.reduce(widths, axis=-1, initial=np.inf)


def _follows(columns: Floats) -> Mask:
    """Whether each rises, or falls, at nearly every step of the price, as its logarithm does."""
    steps = np.sign(np.diff(columns))
    known = np.count_nonzero(~np.isnan(steps), axis=1)
    return (known >= FEWEST_STEPS) & (np.abs(np.nansum(steps, axis=1)) > 0.95 * known)


def _judge(names: list[str], target: str, *, is_sum: bool) -> Leak | None:
    """Which column of a relation to blame, by their names."""
    earlier = [name for name in names if _is_earlier(name, target)]
    named = [
        name
        for name in (names[:1] if is_sum else names)
        if name not in earlier
        and (_names_money(name, target) or (is_sum and TOTAL.search(name_words(name))))
    ]
    if earlier and not named:
        return None
    column = (named or names)[0]
    return Leak(column, [name for name in names if name != column], bool(named))


def _is_earlier(name: str, target: str) -> bool:
    words = name_words(name)
    own = set(EARLIER.findall(words)) - set(name_words(target).split())
    return bool(own) and not COMPARED.search(words)


def _names_money(name: str, target: str) -> bool:
    has_sign = any(mark == "/" or unicodedata.category(mark) == "Sc" for mark in name)
    has_target = len(target) > 1 and target.casefold() in name.casefold()
    return has_sign or has_target or MONEY.search(name_words(name)) is not None
