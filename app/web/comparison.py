"""How two models differ, and whether their errors can be set against each other."""

from math import isclose, nan
from typing import Any

from pricefit.model.summary import Summary
from pricefit.options.inheriting import essential_options

# With other values of these, the sales are hidden from the fit in another way.
VALIDATION = ("group", "time_column")
SHOWN_OTHERWISE = ("auto", "target", "features", "exclude")


def leaks(summary: Summary) -> bool:
    return any(warning.code == "target_leak" for warning in summary.warnings)


def differing_options(a: Summary, b: Summary) -> dict[str, tuple[Any, Any]]:
    first, second = essential_options(a.options), essential_options(b.options)
    pairs = {name: (first.get(name), second.get(name)) for name in first | second}
    return {name: x for name, x in pairs.items() if x[0] != x[1] and name not in SHOWN_OTHERWISE}


def why_incomparable(a: Summary, b: Summary) -> str:
    """Empty if the smaller error is the better model's."""
    if leaks(a) or leaks(b):
        return "A column gives the price away, which makes that model's errors look too small."
    if not (a.metrics.validation and b.metrics.validation):
        return "They were not both checked on unseen sales."
    same = (a.target, a.rows) == (b.target, b.rows) and isclose(_variance(a), _variance(b))
    if not same:
        return "They were not checked on the same sales."
    if any(a.options.get(name) != b.options.get(name) for name in VALIDATION):
        return "They were checked in different ways."
    return ""


def _variance(summary: Summary) -> float:
    """Of the held-out prices. It tells two sets of sales apart, though a model keeps neither."""
    errors = summary.metrics.validation
    if not errors or errors.mse is None or errors.r2 in (None, 1):
        return nan
    return errors.mse / (1 - errors.r2)
