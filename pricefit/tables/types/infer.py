"""Deciding whether a column holds numbers, dates or categories, from its statistics."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from pricefit.errors import Notice, counted
from pricefit.tables.cells import SAMPLE_ROWS, Cell, Cells, Locate
from pricefit.tables.names import level_key, names_dates, quote
from pricefit.tables.types.category_column import count_levels, read_categories
from pricefit.tables.types.column import Column, ColumnStats, Converter, NumberFormat, Scan
from pricefit.tables.types.date_column import parse_dates, read_dates
from pricefit.tables.types.number import is_currency, parse_number
from pricefit.tables.types.number_column import FEW_LEVELS, count_numbers, number_scan, read_numbers
from pricefit.tables.types.patterns import ANY_WORDS, PatternCounts, Patterns, Reading, Rule
from pricefit.tables.types.values import Kind, kind_of, unreadable_kind
from pricefit.tables.types.words import MOST_WORDS, recurring, word_value

Decision = Reading | str
"""How to read numbers or dates; or, for a category, why it is one if that needs saying."""

_DIGIT_AND_WORD = re.compile(r"\d ?[^\W\d]{2,}")
_MOST_BLANK_WORDS = 100
# A rarer word shares the term of the blanks.
_ROWS_FOR_A_TERM = 5
_SAMPLED = np.sort(np.random.default_rng(0).random(SAMPLE_ROWS))
_SCAN_OF_TYPE: dict[str, Scan] = {"number": "numbers", "date": "dates", "category": "levels"}
_SCANNERS: dict[Scan, Callable[[Cells, Locate], Any]] = {
    "numbers": count_numbers,
    "numbers as text": lambda cells, locate: count_numbers(cells.as_text(), locate),
    "dates": lambda cells, locate: cells.cached(parse_dates).count(locate),
    "levels": count_levels,
}


def missing_scans(stats: ColumnStats) -> list[Scan]:
    """What `decide` needs, and no pass has gathered yet."""
    if stats.type:
        scans = [_SCAN_OF_TYPE[stats.type]]
    else:
        scans = _likely(stats.name, stats.found["kinds"]) if "kinds" in stats.found else ["kinds"]
    scans = [number_scan(stats) if scan == "numbers" else scan for scan in scans]
    return [scan for scan in scans if scan not in stats.found]


def scan_chunk(name: str, scans: list[Scan], cells: Cells, locate: Locate) -> dict[Scan, Any]:
    """The statistics of one chunk of a column. Those of two chunks add up."""
    found: dict[Scan, Any] = {}
    if scans == ["kinds"]:
        # Gather at once what this chunk calls for. If all the chunks agree, that spares a pass.
        found["kinds"] = _estimate_kinds(cells)
        scans = _likely(name, found["kinds"])
    return found | {scan: _SCANNERS[scan](cells, locate) for scan in scans}


def decide(stats: ColumnStats) -> Decision:
    if stats.type == "category":
        return ""
    if stats.type:
        return read_numbers(stats) if stats.type == "number" else read_dates(stats)
    scans = _likely(stats.name, stats.found["kinds"])
    numbers = read_numbers(stats) if "numbers" in scans else None
    dates = read_dates(stats) if "dates" in scans else None
    if numbers and _holds(stats, numbers):
        if (cause := _why_codes(stats, numbers)) is not None:
            return cause
        if not (dates and names_dates(stats.name) and _holds(stats, dates)):
            return numbers
        # 20141013 and a spreadsheet's 41925 are dates only under a name that says so.
        message = f"{quote(stats.name)} was read as dates, because of its name.{_advice(stats)}"
        return replace(dates, notices=[*dates.notices, Notice("read_as_dates", message)])
    if dates and _holds(stats, dates):
        return dates
    return _why_not(stats, tried) if (tried := numbers or dates) else _why_text(stats)


def needs_levels(stats: ColumnStats, decision: Decision) -> bool:
    """Whether the column is a category, or may prove to be one by its `levels` scan."""
    return isinstance(decision, str) or _recurring_word(stats, decision) is not None


def describe(stats: ColumnStats, decision: Decision) -> tuple[Column, Converter]:
    name = quote(stats.name)
    if isinstance(decision, Reading) and (word := _recurring_word(stats, decision)):
        levels = set(map(level_key, islice(stats.found["levels"].counts, 1_000))) - {""}
        if len(levels) <= min(FEW_LEVELS, stats.rows / 4):
            decision = f"it has few values, and {stats.cite(word)} recurs.{_advice(stats)}"
    if isinstance(decision, str):
        notice = Notice("read_as_text", f"{name} was read as text because {decision}")
        return read_categories(stats, [notice] if decision else [])
    if decision.rejected:
        decision = _with_words(stats, decision)
    format, counts, notices = decision.format, decision.counts, list(decision.notices)
    if ranges := decision.ranges:
        message = f"{name}: {counted(counts.count(ranges), 'range')}, read as the middle"
        notices.append(Notice("ranges_read", f"{message}: {_examples(stats, counts, ranges)}."))
    if unreadable := counts.count(decision.rejected):
        unit = f" in {quote(format.unit)}" if format.type == "number" and format.unit else ""
        message = (
            f"{name}: {counted(unreadable, 'cell')} could not be read as a {format.type}{unit} and "
            f"{'is' if unreadable == 1 else 'are'} treated as blank: "
            f"{_examples(stats, counts, decision.rejected)}."
        )
        notices.append(Notice("unreadable_cells", message))
        format = format.model_copy(update={"blank_words": _blank_words(decision)})
    blanks = stats.rows - counts.count(decision.accepted) - unreadable
    column = Column(stats.name, format, [], blanks, unreadable, notices, decision.problem)
    rule = Rule(decision.convention, decision.rejected, decision.missing)
    return column, partial(decision.convert, rule)


def _estimate_kinds(cells: Cells) -> Counter[Kind]:
    """About how many cells there are of each kind, from the same sample each time."""
    kinds: Counter[Kind] = Counter()
    if cells.numbers is not None:
        kinds["number"] = len(cells.numbers) - cells.numbers.null_count()
    if cells.words is not None:
        words = sample = cells.words.drop_nulls()
        if len(words) > SAMPLE_ROWS:
            sample = words.gather((_SAMPLED * len(words)).astype(np.uint32))
        for text, count in Counter(sample.to_list()).items():
            kinds[kind_of(text)] += count * len(words) // len(sample)
    kinds["blank"] += len(cells) - kinds.total()
    return kinds


def _likely(name: str, kinds: Counter[Kind]) -> list[Scan]:
    """The scans of the types that are worth trying."""
    if kinds["date"] > kinds["number"]:
        return ["dates"]
    # A sample that is one third text cannot come from a column with a tenth at most.
    if 3 * (kinds["text"] + kinds["near"]) > kinds.total():
        return ["levels"]
    if not kinds["number"]:
        return ["numbers", "dates", "levels"]
    return ["numbers", "dates"] if names_dates(name) else ["numbers"]


def _holds(stats: ColumnStats, reading: Reading) -> bool:
    """Whether enough cells were read for the column to be of this type."""
    # A workbook gives its errors as blanks, so in text they do not count either.
    bad = reading.counts.count(p for p in reading.rejected if p.origin != "error")
    # Nor do a few recurring words among many numbers. Many words are names, as are 208 and Boxer.
    words = recurring(reading, _ROWS_FOR_A_TERM) if reading.counts.varied else []
    excused = reading.counts.count(words) if len(words) <= 3 else 0
    # Many ranges are bands, such as ages 18-25, which make a category.
    ranges = reading.counts.count(reading.ranges)
    good = reading.counts.count(reading.accepted) - ranges
    return 10 * (bad + ranges - excused) <= stats.rows and bad + ranges < good


def _why_codes(stats: ColumnStats, numbers: Reading) -> str | None:
    """Some columns read as numbers, but are names: 02134, or 1Fam in nearly every row."""
    counts, accepted, convention = numbers.counts, numbers.accepted, numbers.convention
    if units := {pattern.unit for pattern in accepted if not pattern.binary} - {""}:
        if (
            not numbers.rejected
            or any(map(is_currency, units))
            or not all(p.unit for p in accepted)
        ):
            return None
        values = {parse_number(cell.text)[1][convention] for cell in counts.examples(accepted)}
        return "" if len(values) == 1 else None
    padded = [pattern for pattern in accepted if pattern.padded]
    if not padded or any(pattern.fractions[convention] for pattern in accepted):
        return None
    if len({p.width for p in accepted}) > 1 and 10 * counts.count(padded) < counts.count(accepted):
        return None
    example = stats.cite(counts.examples(padded)[0])
    return f"it has codes with leading zeros, such as {example}.{_advice(stats)}"


def _recurring_word(stats: ColumnStats, reading: Reading) -> Cell | None:
    """Such as Studio among numbers of rooms, in a column that may have few enough values."""
    if stats.type or reading.format.type == "date" or reading.counts.varied:
        return None
    words = recurring(reading, max(2, stats.rows / 1_000))
    return reading.counts.first[words[0]][0] if words else None


def _with_words(stats: ColumnStats, reading: Reading) -> Reading:
    """Give each word that recurs among the numbers a value of its own."""
    if reading.format.type == "date" or (stats.type and not stats.learned):
        return reading
    notices = list(reading.notices)
    if isinstance(stats.learned, NumberFormat):
        words = stats.learned.words
    else:
        found = recurring(reading, _ROWS_FOR_A_TERM)[:MOST_WORDS]
        if words := tuple(dict.fromkeys(pattern.unit for pattern in found)):
            cells = ", ".join(stats.cite(reading.counts.first[pattern][0]) for pattern in found[:3])
            message = f"{quote(stats.name)} holds numbers, and words that get terms of their own"
            notices.append(Notice("words_among_numbers", f"{message}: {cells}."))
    unread = (p for p in reading.rejected if not any(p.readings) and p.unit in words)
    missing = {pattern: word_value(pattern.unit, words) for pattern in unread}
    format = reading.format.model_copy(update={"words": words})
    return replace(reading, format=format, notices=notices, missing=missing)


def _blank_words(reading: Reading) -> tuple[str, ...]:
    cells = (cell for p in reading.rejected for cell in reading.counts.first.get(p, ()))
    words = {unreadable_kind(cell.text) for cell in cells}
    endless = len(words) > _MOST_BLANK_WORDS or any(p.unit == ANY_WORDS for p in reading.rejected)
    return (ANY_WORDS,) if endless else tuple(sorted(words))


def _why_not(stats: ColumnStats, tried: Reading) -> str:
    accepted, rejected = tried.accepted - tried.ranges, tried.rejected | tried.ranges
    read, unread = map(tried.counts.count, (accepted, rejected))
    if not unread or 20 * read < read + unread:
        return ""
    # Digits that come with different words, as in 1Fam and 2Story, are names.
    examples = tried.counts.examples(accepted)
    if examples and all(_DIGIT_AND_WORD.fullmatch(cell.text) for cell in examples):
        return ""
    numeric = tried.format.type == "number"
    return (
        f"{unread:,} of its {counted(read + unread, 'value')} cannot be read as "
        f"{'numbers in one unit' if numeric else 'dates'}, such as "
        f"{_examples(stats, tried.counts, rejected)}."
        f"{_advice(stats) if numeric and read >= unread else ''}"
    )


def _why_text(stats: ColumnStats) -> str:
    kinds, cell = stats.found["kinds"], stats.found["levels"].first_text
    if not cell or 4 * (kinds["number"] + kinds["near"]) < kinds.total() - kinds["blank"]:
        return ""
    cause = f"more than a tenth of its cells are not numbers, such as {stats.cite(cell)}"
    return f"{cause}.{_advice(stats) if kinds['number'] >= kinds['near'] + kinds['text'] else ''}"


def _examples(stats: ColumnStats, counts: PatternCounts, patterns: Patterns) -> str:
    return ", ".join(map(stats.cite, counts.examples(patterns)))


def _advice(stats: ColumnStats) -> str:
    return f" To read it as numbers, set numeric={stats.name[:60]}"
