"""Reading a column of numbers by both decimal marks at once."""

import math
import re
from collections import Counter

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pricefit.tables.alike import read_alike
from pricefit.tables.cells import FEW_CELLS, Cells, Floats, Tally
from pricefit.tables.digest import Form, Parsed
from pricefit.tables.numbers import MARKS, split_amount

# Addresses read as numbers with a unit for each street.
_MOST_UNITS = 200
_WIDEST = 31
_LEADING_ZERO = re.compile("0[0-9]+")
_SAME, _NEITHER = (1, 1), (0, 0)

Codes = NDArray[np.int16]


def parse_numbers(cells: Cells) -> Parsed:
    stored, stored_forms = None, {}
    if cells.numbers is not None:
        stored = cells.numbers.to_numpy()
        stored_forms = _stored_forms(stored, len(stored) - cells.numbers.null_count(), cells.parsed)
    words, rows = cells.words, None
    if words is None:
        assert stored is not None
        return Parsed(len(stored), stored, stored_forms, None, None, [], [], np.empty(0, np.int16))
    size = len(words)
    if words.has_nulls():
        rows = np.flatnonzero(words.is_not_null().to_numpy())
        words = words.drop_nulls()
    readings, forms, codes = _read_words(words)
    forms, codes = _tell_bare_numbers_apart(readings, forms, codes)
    return Parsed(size, stored, stored_forms, rows, words, readings, forms, codes)


def parse_spelled(cells: Cells) -> Parsed:
    """As if no cell had been taken for a plain number: 1.200 may be something else."""
    return parse_numbers(cells.as_words()) if cells.parsed else cells.once(parse_numbers)


def _stored_forms(values: Floats, count: int, parsed: bool) -> dict[Form, int]:
    fraction = any((np.floor(some) < some).any() for some in (values[:100], values))
    form = Form(_SAME, "parsed" if parsed else "stored", fractions=(fraction, fraction))
    # Parsed numbers never stand among units, which is where zeros matter.
    zeros = 0 if parsed else int(np.count_nonzero(values == 0))
    return {form: count - zeros, form._replace(zero=True): zeros}


def _read_words(words: pl.Series) -> tuple[list[Floats], list[Form], Codes]:
    """Cells that are written alike are read in bulk, and those that are left one by one."""
    readings = [np.full(len(words), np.nan) for _ in MARKS]
    codes = np.full(len(words), -1, np.int16)
    forms: dict[Form, int] = {}
    for alike in read_alike(words) if len(words) >= FEW_CELLS else ():
        codes[alike.rows] = forms.setdefault(_read_one(alike.example)[0], len(forms))
        for values, read in zip(readings, alike.readings, strict=True):
            if read is not None:
                values[alike.rows] = read

    rows = np.flatnonzero(codes < 0)
    tally = Tally.of(words.gather(rows) if forms else words)
    amounts = [_read_one(text) for text in tally.texts]
    units: Counter[str] = Counter()
    for (form, _), count in zip(amounts, tally.counts(), strict=True):
        units[form.unit] += count
    usual = {"", *dict(units.most_common(_MOST_UNITS))}
    amounts = [a if a[0].unit in usual else (Form(_NEITHER), [math.nan] * 2) for a in amounts]
    for i, values in enumerate(readings):
        values[rows] = np.array([both[i] for _, both in amounts])[tally.codes]
    own = [forms.setdefault(form, len(forms)) for form, _ in amounts]
    codes[rows] = np.array(own, np.int16)[tally.codes]
    return readings, list(forms), codes


def _read_one(text: str) -> tuple[Form, list[float]]:
    amount = split_amount(text)
    values = [amount.value(mark) if amount else math.nan for mark in MARKS]
    form = Form.of(text, values, amount.unit if amount else "")
    if _is_bare(form):
        width, padded = len(text.strip().encode()), _LEADING_ZERO.fullmatch(text.strip())
        form = form._replace(width=min(width, _WIDEST), padded=bool(padded))
    return form, values


def _is_bare(form: Form) -> bool:
    return any(form.readings) and not form.unit


def _tell_bare_numbers_apart(
    readings: list[Floats], forms: list[Form], codes: Codes
) -> tuple[list[Form], Codes]:
    """Zeros fit among numbers with any unit, and fractions show that a column is not of codes."""
    if not any(map(_is_bare, forms)):
        return forms, codes
    point, comma = readings
    keys = codes.astype(np.intp)
    for flag in ((point == 0) | (comma == 0), np.floor(point) < point, np.floor(comma) < comma):
        keys = 2 * keys + flag
    finer: dict[Form, int] = {}
    recoded = np.zeros(8 * len(forms), np.int16)
    for key in np.flatnonzero(np.bincount(keys)).tolist():
        if _is_bare(form := forms[key >> 3]):
            form = form._replace(zero=bool(key & 4), fractions=(bool(key & 2), bool(key & 1)))
        recoded[key] = finer.setdefault(form, len(finer))
    return list(finer), recoded[keys]
