"""What a model remembers about each column it uses."""

import re
from datetime import date, timedelta
from functools import cached_property
from math import ceil, log
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from pricefit.core.arrays import Floats
from pricefit.features.rows import NO_LEVEL, UNSEEN
from pricefit.frozen import Frozen
from pricefit.tables import (
    EPOCH,
    CategoryFormat,
    DateFormat,
    NumberFormat,
    level_key,
    yes_no_aliases,
)

LEADING_WORDS = 3
OTHER_WORDS = 8
AMOUNT_STEPS = (1.5, 1.15)
_AMOUNT = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,9})?)([a-z]{1,4})")
FIRST_DAY, LAST_DAY = (date.min - EPOCH).days, (date.max - EPOCH).days
Day = Annotated[float, Field(ge=FIRST_DAY, le=LAST_DAY)]


class NumericFeature(Frozen):
    """A column of quantities. Terms are built from value − `centre`; blanks take the `mean`.

    Values outside `usual` are warned of. `placeholders`, such as year 0, take the mean too, and
    each has a term of its own. A `direction` is the only way in which a larger value may move the
    price. Only format 1 has `blank_is_known`: a blank in a request is then not left out.
    """

    name: str
    mean: float
    centre: float
    has_blanks: bool
    blank_is_known: bool = False
    direction: Literal[-1, 0, 1] = 0
    usual: tuple[float, float]
    placeholders: tuple[float, ...] = ()


class Number(NumericFeature):
    type: Literal["number"] = "number"
    format: NumberFormat
    word_terms: tuple[int, ...] = Field((), exclude_if=lambda codes: not codes)
    """Which of the format's `words`, from 1, the training rows had."""
    lowest: float
    highest: float

    @model_validator(mode="after")
    def _has_its_words(self) -> Self:
        if not all(0 < code <= len(self.format.words) for code in self.word_terms):
            raise ValueError("word_terms must point at the format's words")
        return self


class Date(NumericFeature):
    """In days since 1970."""

    type: Literal["date"] = "date"
    format: DateFormat
    lowest: Day
    highest: Day


class Category(Frozen):
    """`levels` have an effect of their own, measured from the first if it is the reference.
    `pooled` ones share one.

    A blank is the level "". Text such as a car's name also has `phrases` that it may start
    with and `words` that it may hold, so that a name never seen whole still says something.
    """

    type: Literal["category"] = "category"
    name: str
    format: CategoryFormat = CategoryFormat()
    levels: tuple[str, ...] = Field(min_length=1)
    has_reference: bool = True
    pooled: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    ordered: int = Field(0, ge=0, description="The price never falls along so many first levels.")
    blank_is_known: bool = Field(False, description="In format 1, null is the blank level.")

    @property
    def width(self) -> int:
        """How many codes a value has."""
        return 1 + LEADING_WORDS + OTHER_WORDS if self.phrases else 1

    def codes(self, value: str | int | float | bool | None) -> list[int]:
        """The value's level; then, for text, its leading phrases and its words."""
        key = "" if value is None else level_key(value)
        level = self._levels.get(key, UNSEEN if key else NO_LEVEL)
        if not self.phrases:
            return [level]
        starts = [self._phrases.get(phrase, NO_LEVEL) for phrase in leading_phrases(key)]
        held = [self._words[word] for word in words_of(key) if word in self._words]
        if level == UNSEEN and (held or max(starts) != NO_LEVEL):
            level = len(self.levels)
        return [level, *starts, *held, *[NO_LEVEL] * OTHER_WORDS][: self.width]

    @property
    def level_names(self) -> list[str]:
        """The name of each level code."""
        has_others = bool(self.pooled or self.phrases)
        return [level or "(blank)" for level in self.levels] + ["(other)"] * has_others

    @cached_property
    def _levels(self) -> dict[str, int]:
        pooled = dict.fromkeys(map(level_key, self.pooled), len(self.levels))
        codes = pooled | {level_key(level): code for code, level in enumerate(self.levels)}
        return {word: codes[key] for word, key in yes_no_aliases(codes).items()} | codes

    @cached_property
    def _phrases(self) -> dict[str, int]:
        return {phrase: code for code, phrase in enumerate(self.phrases)}

    @cached_property
    def _words(self) -> dict[str, int]:
        return {word: code for code, word in enumerate(self.words)}


Feature = Annotated[Number | Date | Category, Field(discriminator="type")]


def leading_phrases(key: str) -> list[str]:
    """The first word, the first two, and so on; empty where the text has too few."""
    words = key.split()
    return [" ".join(words[:n]) if n <= len(words) else "" for n in range(1, LEADING_WORDS + 1)]


def words_of(key: str) -> list[str]:
    """The text's distinct words. An amount such as 295hp also counts as `~292hp` and `~308hp`: the
    steps it is nearest to on a coarse and a fine scale, which it shares with amounts like it."""
    words, steps = key.split(), []
    for amount in filter(None, map(_AMOUNT.fullmatch, words)):
        if (size := float(amount[1])) > 0:
            steps += [f"~{step ** round(log(size, step)):.3g}{amount[2]}" for step in AMOUNT_STEPS]
    return [*dict.fromkeys(steps + words)]


def iso_date(days: float) -> str:
    return (EPOCH + timedelta(days=int(days))).isoformat()


def spell(feature: Number | Date | None, value: float) -> str:
    """A value as a message or a `where=` condition would have it."""
    return iso_date(value) if isinstance(feature, Date) else repr(float(value)).removesuffix(".0")


def usual_range(sample: Floats, lowest: float, highest: float) -> tuple[float, float]:
    """The middle 98% and a quarter of its width more; or the whole range, if that is close."""
    ordered = np.sort(sample)
    count = int(ordered.searchsorted(np.nan))
    trimmed = ceil(count / 100)
    low, high = (ordered[trimmed], ordered[count - 1 - trimmed]) if count > 9 else (0, 0)
    if low == high:
        low, high = lowest, highest
    width = high - low
    return (
        min(low - width / 4, lowest if lowest >= low - width else low),
        max(high + width / 4, highest if highest <= high + width else high),
    )
