"""Rows of horizontal bars. Each has its label and its amount as text beside it."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

MOST_STEPS = 8


class Bar(NamedTuple):
    """`left` and `width` are in per cent of the row."""

    label: str
    amount: float
    left: float
    width: float


def from_zero(amounts: Sequence[tuple[str, float]]) -> list[Bar]:
    return _placed(amounts, [(0, amount) for _, amount in amounts])


def waterfall(baseline: float, contributions: Sequence[tuple[str, float]]) -> list[Bar]:
    """Each bar starts where the one before ended. The largest come first; the least are summed."""
    steps = sorted(contributions, key=lambda step: -abs(step[1]))
    if len(steps) > MOST_STEPS:
        least = [amount for _, amount in steps[MOST_STEPS - 1 :]]
        steps[MOST_STEPS - 1 :] = [(f"{len(least)} others", sum(least))]
    totals = accumulate((amount for _, amount in steps), initial=baseline)
    return _placed(steps, list(pairwise(totals)))


def _placed(amounts: Sequence[tuple[str, float]], spans: list[tuple[float, float]]) -> list[Bar]:
    ends = [end for span in spans for end in span] or [0]
    low, scale = min(ends), 100 / (max(ends) - min(ends) or 1)
    return [
        Bar(label, amount, round((min(span) - low) * scale, 2), round(abs(amount) * scale, 2))
        for (label, amount), span in zip(amounts, spans, strict=True)
    ]
