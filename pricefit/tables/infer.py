"""Deciding whether a column holds numbers, dates or categories."""

from collections import Counter
from dataclasses import replace

from pricefit.errors import Notice, counted
from pricefit.tables.category_column import read_categories
from pricefit.tables.column import Typed
from pricefit.tables.date_column import read_dates
from pricefit.tables.evidence import Attempt, Evidence
from pricefit.tables.formats import NumberFormat
from pricefit.tables.kinds import Kind, types_to_try
from pricefit.tables.names import names_dates, names_postcodes
from pricefit.tables.number_column import read_numbers
from pricefit.tables.numbers import MARKS, is_currency, split_amount
from pricefit.tables.wording import quote


def infer(evidence: Evidence) -> Typed:
    if names_postcodes(evidence.name):
        return read_categories(evidence)
    kinds: Counter[Kind] = evidence.of("kinds")
    tried = []
    for kind in types_to_try(kinds):
        attempt = read_dates(evidence) if kind == "date" else read_numbers(evidence)
        if attempt.holds():
            return attempt.typed() if kind == "date" else _unless_codes(attempt)
        tried.append(attempt)
    notices = _too_many_unreadable(tried[0]) if tried else _near_miss(evidence, kinds)
    return read_categories(evidence, notices)


def _unless_codes(attempt: Attempt) -> Typed:
    """Some columns read as numbers, but are names: 02134, or 1Fam in nearly every row."""
    evidence, digest, accepted = attempt.evidence, attempt.digest, attempt.accepted
    assert isinstance(attempt.format, NumberFormat)
    if unit := attempt.format.unit:
        if not attempt.rejected or is_currency(unit) or not all(form.unit for form in accepted):
            return attempt.typed()
        amounts = (split_amount(cell.text) for cell in digest.examples(accepted))
        constant = len({amount.value(MARKS[attempt.place]) for amount in amounts if amount}) == 1
        return read_categories(evidence) if constant else attempt.typed()
    padded = [form for form in accepted if form.padded]
    if padded and not any(form.fractions[attempt.place] for form in accepted):
        one_width = len({form.width for form in accepted}) == 1
        if one_width or 10 * digest.count(padded) >= digest.count(accepted):
            example = evidence.census.cite(digest.examples(padded)[0])
            cause = f"it has codes with leading zeros, such as {example}"
            return read_categories(evidence, [_read_as_text(evidence.name, cause)])
    return _unless_dates(attempt)


def _unless_dates(attempt: Attempt) -> Typed:
    """20141013 and a spreadsheet's 41925 are dates only under a name that says so."""
    name = attempt.evidence.name
    if names_dates(name) and (dates := read_dates(attempt.evidence)).holds():
        message = (
            f"{quote(name)} was read as dates, because of its name. "
            f"To read it as numbers, set numeric={name[:60]}"
        )
        attempt = replace(dates, notices=(Notice("read_as_dates", message),))
    return attempt.typed()


def _near_miss(evidence: Evidence, kinds: Counter[Kind]) -> list[Notice]:
    cell = evidence.of("levels").first_text
    if not cell or 4 * (kinds["number"] + kinds["near"]) < kinds.total() - kinds["blank"]:
        return []
    cause = f"more than a tenth of its cells are not numbers, such as {evidence.census.cite(cell)}"
    return [_read_as_text(evidence.name, cause)]


def _too_many_unreadable(attempt: Attempt) -> list[Notice]:
    read, unread = map(attempt.digest.count, (attempt.accepted, attempt.rejected))
    if not unread or 20 * read < read + unread:
        return []
    numeric = attempt.format.type == "number"
    cause = (
        f"{unread:,} of its {counted(read + unread, 'value')} cannot be read as "
        f"{'numbers in one unit' if numeric else 'dates'}, such as {attempt.examples()}"
    )
    return [_read_as_text(attempt.evidence.name, cause, numeric=numeric)]


def _read_as_text(name: str, cause: str, *, numeric: bool = True) -> Notice:
    advice = f" To read it as numbers, set numeric={name[:60]}" if numeric else ""
    return Notice("read_as_text", f"{quote(name)} was read as text because {cause}.{advice}")
