"""What a column's cells look like, on a sample. This only chooses which types to try."""

import re
from collections import Counter
from functools import lru_cache
from typing import Literal

from pricefit.tables.cells import Cells, sample
from pricefit.tables.dates import is_date
from pricefit.tables.numbers import is_blank, is_number, is_spreadsheet_error

Kind = Literal["blank", "number", "date", "near", "text"]

_STARTS_AS_NUMBER = re.compile(r"\s*[-+$£€₹]?[0-9]+(?![0-9]|st|nd|rd|th)")


def kind_of(text: str) -> Kind:
    return _kind(text[:500])


@lru_cache(maxsize=1 << 12)  # the parts of a file repeat one another
def _kind(text: str) -> Kind:
    if is_blank(text) or is_spreadsheet_error(text):
        return "blank"
    if not any(map(str.isdigit, text[:40])):
        return "text"
    if not text.strip().replace(".", "", 1).isdigit() and is_date(text):
        return "date"
    if is_number(text):
        return "number"
    return "near" if _STARTS_AS_NUMBER.match(text) else "text"


def estimate_kinds(cells: Cells) -> Counter[Kind]:
    """About how many cells there are of each kind."""
    kinds: Counter[Kind] = Counter()
    if cells.numbers is not None:
        kinds["number"] = len(cells.numbers) - cells.numbers.null_count()
    if cells.words is not None:
        words = cells.words.drop_nulls()
        drawn = sample(words)
        for text, count in Counter(drawn).items():
            kinds[kind_of(text)] += count * len(words) // len(drawn)
    kinds["blank"] += len(cells) - kinds.total()
    return kinds


def types_to_try(kinds: Counter[Kind]) -> list[Literal["number", "date"]]:
    if kinds["date"] > kinds["number"]:
        return ["date"]
    # A sample that is one third text cannot come from a column with a tenth at most.
    if 3 * (kinds["text"] + kinds["near"]) > kinds.total():
        return []
    return ["number"] if kinds["number"] else ["number", "date"]
