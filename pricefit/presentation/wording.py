"""What a model is, in plain words."""

from collections.abc import Sequence

from pydantic import JsonValue

from pricefit.errors import clip
from pricefit.model.summary import Reason, Summary

MOST_NAMED = 4
PARTS = {
    "log_target": "effects as percentages of the price",
    "huber": "less weight on odd sales",
    "shrinkage": "restraint where sales are few",
    "curves": "curves in place of straight lines",
    "words": "the words in a name",
    "location": "a map of prices",
    "season": "the season",
    "products": "numbers that act together",
    "interactions": "effects that differ by category",
    "comparables": "a correction from comparable sales",
}
CONTRIBUTIONS = {
    "(interactions)": "Features together",
    "(left out)": "Fields left empty",
    "(comparables)": "Comparable sales",
}
REASONS: dict[str, str] = {
    Reason.EXCLUDED: "left out by choice",
    Reason.NOT_CHOSEN: "left out by choice",
    Reason.REDUNDANT: "follows exactly from other columns",
}


def in_words(items: Sequence[str], most: int = 1000) -> str:
    """`a, b and c`; or, of more than `most`, `a, b and 7 more`."""
    names = [clip(item) for item in items]
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def title(summary: Summary) -> str:
    names = [feature.name for feature in summary.features]
    sources = in_words(names) if len(names) <= MOST_NAMED else f"{len(names):,} features"
    return f"{clip(summary.target)} from {sources}"


def name(summary: Summary) -> str:
    return summary.name or title(summary)


def constraints(summary: Summary) -> list[str]:
    """What the price was held to, each as the end of a sentence."""
    rules = {
        "increasing": "never falls as {} rises",
        "decreasing": "never rises as {} rises",
        "order": "never falls along {}",
    }
    return [
        rule.format(each)
        for option, rule in rules.items()
        if isinstance(listed := summary.options.get(option), list)
        for each in listed
    ]


def method(summary: Summary) -> str:
    if summary.auto:
        return "Best accuracy"
    options = summary.options
    degree, penalty = options.get("degree", 1), options.get("penalty", "none")
    traits = {
        "Straight line" if degree == 1 else f"Curve of degree {degree}": True,
        "log price": options.get("log_target"),
        str(penalty).replace("_", " "): penalty != "none",
        "Huber's loss": options.get("loss") == "huber",
    }
    return ", ".join(trait for trait, applies in traits.items() if applies)


def part(name: str) -> str:
    """Something that the automatic search kept or rejected."""
    return PARTS.get(name, name)


def contribution(name: str) -> str:
    return CONTRIBUTIONS.get(name, name)


def reason(dropped_because: str) -> str:
    return REASONS.get(dropped_because, dropped_because)


def setting(value: JsonValue) -> str:
    """An option's value, as a form would take it."""
    if isinstance(value, list):
        return ", ".join(map(setting, value))
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.6g}" if isinstance(value, float) else "" if value is None else str(value)
