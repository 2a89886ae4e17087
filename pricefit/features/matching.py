"""Which level of a category a value stands for, and what to tell the user about that."""

from collections import defaultdict
from collections.abc import Container
from functools import cached_property, lru_cache

from pricefit.errors import Notice, clip
from pricefit.features.columns import Category
from pricefit.features.rows import NO_LEVEL, UNSEEN
from pricefit.tables import level_key

Value = str | int | float | bool | None
Match = tuple[list[int], Notice | None]
Nameable = Container[tuple[str, str]]
"""The terms that a warning may quote, each with its category. Rare ones would point to a sale."""
BLANK = "(blank)"
# Shorter words that differ in a letter are as likely to be different words.
SHORTEST_MISSPELT = 6
LONGEST_MATCHED = 200


class LevelMatcher:
    """With `nameable`, a name that was never seen is matched to the one it must mean."""

    def __init__(self, category: Category, nameable: Nameable | None) -> None:
        self._category, self._nameable = category, nameable or ()
        self._approximate = nameable is not None
        self._known = {level_key(each): each for each in (*category.pooled, *category.levels)}
        self._cached = lru_cache(1024, typed=True)(self._match)

    def match(self, value: Value) -> Match:
        """The value's codes. None is not known; empty text is the blank level, if there is one."""
        is_long = isinstance(value, str) and len(value) > LONGEST_MATCHED
        return self._match(value) if is_long else self._cached(value)

    def _match(self, value: Value) -> Match:
        category, name = self._category, self._category.name
        if value is None and not category.blank_is_known:
            return [NO_LEVEL] * category.width, None
        key = "" if value is None else level_key(value)
        if not key or (key == BLANK and key not in self._known):
            message = f"{name} is blank, so it is priced like the sales in which it was blank."
            return category.codes(""), Notice("blank_level", message) if "" in self._known else None

        codes, said = category.codes(value), f"{name}={clip(value)}"
        is_near = self._approximate and bool(category.phrases)
        if key in self._known or (codes[0] >= 0 and not is_near):
            return codes, None
        if self._approximate and len(key) <= LONGEST_MATCHED and (meant := self._meant(key)):
            like = f"'{clip(meant)}'" if self._may_quote(meant, key) else "a similar, rare name"
            message = f"Training never saw {said}, so it is priced as {like}."
            return category.codes(meant), Notice("level_matched", message)
        if is_near and codes[1] != NO_LEVEL:
            start = category.phrases[next(code for code in codes[3:0:-1] if code != NO_LEVEL)]
            like = (
                f"in '{clip(start)} …'" if self._is_common(" starts ", start) else "that start so"
            )
            message = f"{said} has too few sales, so it is priced like others {like}."
            return codes, Notice("level_matched", message)
        message = f"Training never saw {said}, so it counts as left out."
        return [UNSEEN, *codes[1:]], Notice("unseen_level", message)

    def _may_quote(self, meant: str, key: str) -> bool:
        """A common name, or a common first word before what was asked."""
        first, _, rest = level_key(meant).partition(" ")
        is_echo = key.endswith(rest) and self._is_common(" starts ", first)
        return is_echo or self._is_common("=", meant)

    def _is_common(self, relation: str, label: str) -> bool:
        name = self._category.name
        return (name, name + relation + label) in self._nameable

    def _meant(self, key: str) -> str | None:
        """The name with one letter mended, or with the first words that it lacks."""
        if meant := self._respelt(key):
            return self._known.get(meant, meant)
        first, _, rest = key.partition(" ")
        if first in self._first_words:
            return None
        if (meant := self._respelt(first)) in self._first_words:
            return f"{meant} {rest}"
        starts = self._starts_before.get(first, set())
        meant = f"{min(starts)} {key}" if len(starts) == 1 else ""
        return self._known.get(meant, meant) if meant else None

    def _respelt(self, key: str) -> str | None:
        found = {each for variant in _variants(key) for each in self._by_variant.get(variant, ())}
        return found.pop() if len(found) == 1 else None

    @cached_property
    def _first_words(self) -> set[str]:
        return {phrase for phrase in self._category.phrases if " " not in phrase}

    @cached_property
    def _by_variant(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for key in {*self._known, *self._first_words}:
            for variant in _variants(key) if len(key) <= LONGEST_MATCHED else ():
                found[variant].append(key)
        return found

    @cached_property
    def _starts_before(self) -> dict[str, set[str]]:
        """For the second word of each name, such as a car's model, the first words before it."""
        found = defaultdict(set)
        for name in (*self._known, *self._category.phrases) if self._category.phrases else ():
            if len(words := name.split()) > 1:
                found[words[1]].add(words[0])
        return found


def _variants(key: str) -> set[str]:
    """The text, and it less one letter of a long word. Texts one slip apart share a variant."""
    found, start = {key}, 0
    for word in key.split(" "):
        if len(word) >= SHORTEST_MISSPELT and word.isalpha():
            found |= {key[:at] + key[at + 1 :] for at in range(start + 1, start + len(word))}
        start += len(word) + 1
    return found
