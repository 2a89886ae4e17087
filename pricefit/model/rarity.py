"""Which levels, phrases and words enough rows share that naming one points to no single sale."""

from collections import Counter
from itertools import pairwise

from pricefit.model.linear import LinearModel
from pricefit.model.summary import Summary

FEWEST_ROWS = 5


def common_terms(line: LinearModel, summary: Summary) -> set[tuple[str, str]]:
    """Each with its category, and named as its term would be: `city=Austin`, `name has lane`."""
    # With weights, the terms' means do not tell how many rows there were.
    if summary.options.get("weight"):
        return set()
    return {term for term, rows in _rows_by_term(line).items() if rows >= FEWEST_ROWS}


def _rows_by_term(line: LinearModel) -> Counter[tuple[str, str]]:
    """An indicator's mean is its share of the rows."""
    rows = Counter[tuple[str, str]]()
    in_levels = Counter[str]()
    for term, mean in zip(line.design.terms, line.term_means, strict=True):
        if len(term.sources) == 1:
            rows[term.sources[0], term.name] = round(mean * line.rows)
            if term.kind == "levels":
                in_levels[term.sources[0]] += round(mean * line.rows)
    for category in line.design.categories:
        name, ordered = category.name, category.level_names[: category.ordered]
        if ordered:
            at_least = [rows[name, f"{name}>={level}"] for level in ordered]
            at_least[0] = line.rows if ordered == category.level_names else 0
            for level, (these, higher) in zip(ordered, pairwise([*at_least, 0]), strict=True):
                rows[name, f"{name}={level}"] = these - higher
        elif category.has_reference and name in in_levels:
            rows[name, f"{name}={category.levels[0]}"] = line.rows - in_levels[name]
    return rows
