"""Matching column names and category levels as a person would, and quoting them."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence

from pricefit.errors import InvalidInputError, clip, listing

YES_NO = dict.fromkeys(["true", "t", "yes", "y", "1"], True)
YES_NO |= dict.fromkeys(["false", "f", "no", "n", "0"], False)

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u2060\ufeff\ud800-\udfff]")
_DECIMAL = re.compile(r"-?[0-9]+\.[0-9]+")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_POSTCODE = re.compile(
    r"\b(?:zip ?(?:code)?|post(?:al)? ?code|pin ?code|plz|postleitzahl|cep|codigo postal"
    r"|code postal|postal|postnummer)s?$"
)
_DATE = re.compile(r"\b(?:(?:sale|sold|list|start|end)?date|\w*datum|fecha)\b")
# After such a word the date only qualifies a quantity: miles to date, price at sale date.
_PREPOSITION = re.compile(r" (?:to|at|on|as of|since|by|per|from|till|until|before|after) ")


def quote(text: str, limit: int = 40) -> str:
    return repr(clip(text.strip(), limit))


def quote_all(texts: Sequence[str]) -> str:
    return listing([quote(text) for text in texts])


def tidy(text: str) -> str:
    """The text as it looks: composed accents, single spaces and nothing invisible."""
    if not text.isprintable():
        text = _INVISIBLE.sub("", text)
    return " ".join(unicodedata.normalize("NFC", text).split())


def name_key(name: str) -> str:
    """Equal for names that differ only in case, spacing or Unicode form."""
    if name.isascii() and name.isprintable():
        return " ".join(name.lower().split())
    return tidy(unicodedata.normalize("NFKC", name).casefold())


def level_key(value: str | int | float | bool) -> str:
    """Equal for values that are the same level of a category; empty for a blank."""
    if not isinstance(value, str):
        value = "" if value != value else str(value)
    key = name_key(value)
    if key.endswith("0") and _DECIMAL.fullmatch(key):
        return key.rstrip("0").rstrip(".")
    # A full stop after a word is a slip, or ends an abbreviation.
    return key[:-1] if key.endswith(".") and key[-2:-1].isalpha() else key


def yes_no_aliases(keys: Collection[str]) -> dict[str, str]:
    """If the levels only say yes and no: for each way to say either, the first level that does."""
    said = [key for key in keys if key in YES_NO]
    first = {YES_NO[key]: key for key in reversed(said)}
    # Y beside T, with no word for no, are two grades.
    if not set(keys) <= {*said, "", "na", "n/a"} or len(first) < min(len(said), 2):
        return {}
    return {word: first[truth] for word, truth in YES_NO.items() if truth in first}


def find_name(name: str, names: Iterable[str]) -> str | None:
    key = name_key(name)
    return next((other for other in names if name_key(other) == key), None)


def nearest(name: str, names: Sequence[str]) -> str | None:
    by_key = {name_key(other)[:100]: other for other in names}
    close = difflib.get_close_matches(name_key(name)[:100], by_key, n=1)
    return by_key[close[0]] if close else None


def require_name(name: str, names: Iterable[str], option: str) -> str:
    """The column that `name`, given in `option`, stands for."""
    names = list(names)
    if (found := find_name(name, names)) is not None:
        return found
    close = nearest(name, names)
    advice = f"Did you mean {quote(close)}?" if close else f"The columns are {quote_all(names)}."
    raise InvalidInputError(
        "unknown_column", f"{option}: there is no column {quote(name)}. {advice}"
    )


def require_names(items: Sequence[str], names: Sequence[str], option: str) -> list[str]:
    """Column names, split at commas unless the whole is itself a name."""
    if not items:
        return []
    by_key = {name_key(name): name for name in names}
    return [
        by_key.get(name_key(part)) or require_name(part, names, option)
        for item in items
        for part in ([item] if name_key(item) in by_key else item.split(","))
        if part.strip()
    ]


def unique_names(names: Sequence[str], taken: Iterable[str] = ()) -> list[str]:
    """Number the repeats (size, size_2), never taking a name that another column has."""
    reserved = {name_key(name) for name in names}
    last_number = dict.fromkeys(map(name_key, taken), 1)
    unique = []
    for name in names:
        key = name_key(name)
        number = last_number.get(key, 0) + 1
        while number > 1 and f"{key}_{number}" in reserved:
            number += 1
        last_number[key] = number
        unique.append(name if number == 1 else f"{name}_{number}")
    return unique


def names_postcodes(name: str) -> bool:
    return _POSTCODE.search(name_words(name)) is not None


def names_dates(name: str) -> bool:
    return _DATE.search(_PREPOSITION.split(name_words(name))[0]) is not None


def name_words(name: str) -> str:
    unaccented = unicodedata.normalize("NFKD", name[:200]).encode("ascii", "ignore").decode()
    return " ".join(_WORD.findall(unaccented)).lower()
