"""Reading a column of numbers by both decimal marks at once."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from app.options.reading import DecimalMark
from app.tables.cells import FEW_CELLS, Cells, Floats, Positions, Tally, sample
from app.tables.digest import Form, Parsed
from app.tables.numbers import EXPONENT, MARKS, SPACERS, groupings, other_mark, split_amount

_MOST_SHAPES = 12
_SHAPE_SAMPLE = 60
# Addresses read as numbers with a unit for each street.
_MOST_UNITS = 200
_WIDEST = 31
_PLAIN_SPACES = str.maketrans("\xa0\u202f\u2009", "   ")
_LEADING_ZERO = r"^0[0-9]+$"
_SAME, _DIFFERENT, _NEITHER = (1, 1), (1, 2), (0, 0)

Codes = NDArray[np.int16]


class _Shape(NamedTuple):
    """Cells of one form with the same text around their digits, as in '$' and ' '."""

    form: Form
    before: str
    after: str
    negative: bool
    mark: DecimalMark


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
    forms, codes = _tell_bare_numbers_apart(words, readings, forms, codes)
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
    """The commonest shapes are read in bulk, and the cells that are left one by one."""
    readings = [np.full(len(words), np.nan) for _ in MARKS]
    codes = np.zeros(len(words), np.int16)
    forms: dict[Form, int] = {}
    rows: slice | Positions = slice(None)
    for _ in range(_MOST_SHAPES):
        if len(words) < FEW_CELLS or (found := _commonest_shape(words)) is None:
            break
        shape, spacers = found
        read = _read_shape(words, shape, spacers)
        for mark, values, reads in zip(MARKS, readings, shape.form.readings, strict=True):
            if reads:
                grouped = shape.form.readings == _DIFFERENT and mark != shape.mark
                values[rows] = np.round(1000 * read) if grouped else read
        codes[rows] = forms.setdefault(shape.form, len(forms))
        left = np.flatnonzero(~np.isfinite(read))
        rows = left if isinstance(rows, slice) else rows[left]
        words = words.gather(left)

    tally = Tally.of(words)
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
    return Form.of(text, values, amount.unit if amount else ""), values


def _commonest_shape(words: pl.Series) -> tuple[_Shape, set[str]] | None:
    """The shape, and the thousands marks seen with it."""
    shapes: Counter[_Shape] = Counter()
    spacers: set[str] = set()
    for text in sample(words)[:_SHAPE_SAMPLE]:
        form, amount = _read_one(text)[0], split_amount(text)
        # `split_amount` has made all kinds of space alike.
        start = text.translate(_PLAIN_SPACES).find(amount.digits) if amount else -1
        if amount and any(form.readings) and start >= 0:
            end = start + len(amount.digits)
            spacers.update(set(text[start:end]) & {*MARKS, *SPACERS})
            comma = "," in amount.digits if form.readings == _DIFFERENT else not form.readings[0]
            shapes[_Shape(form, text[:start], text[end:], amount.negative, MARKS[comma])] += 1
    return (shapes.most_common(1)[0][0], spacers) if shapes else None


def _read_shape(words: pl.Series, shape: _Shape, spacers: set[str]) -> Floats:
    cell = digits = pl.col("cell")
    spacers = spacers - {shape.mark}
    if shape.before:
        digits = digits.str.slice(len(shape.before))
    if shape.after:
        digits = digits.str.strip_suffix(shape.after)
    for spacer in spacers:
        digits = digits.str.replace_all(spacer, "", literal=True)
    if shape.mark == ",":
        digits = digits.str.replace(",", ".", literal=True)
    body = _digits_of(shape, "".join(spacers))
    pattern = f"^{pl.escape_regex(shape.before)}(?:{body}){pl.escape_regex(shape.after)}$"
    number = pl.when(cell.str.contains(pattern)).then(digits.cast(pl.Float64, strict=False))
    query = words.to_frame("cell").lazy().select(-number if shape.negative else number)
    return query.collect(engine="streaming").to_series().to_numpy()


def _digits_of(shape: _Shape, spacers: str) -> str:
    """A pattern that only digits of this shape's readings match."""
    mark, other = shape.mark, other_mark(shape.mark)
    if shape.form.readings == _DIFFERENT:
        return f"[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}"
    if shape.form.readings == _SAME:
        return "|".join([f"[0-9]+{EXPONENT}", *groupings(spacers.replace(other, ""))])
    # Any whole part but one that could be the first group of thousands.
    whole = "|".join(["", "0[0-9]*", "[0-9]{4,}", *groupings(spacers)])
    patterns = [
        f"(?:{whole})[{mark}][0-9]*{EXPONENT}",
        f"[0-9]{{1,3}}[{mark}](?:[0-9]{{0,2}}|[0-9]{{4,}}){EXPONENT}",
    ]
    return "|".join(patterns + (groupings(other, least=2) if other in spacers else []))


def _tell_bare_numbers_apart(
    words: pl.Series, readings: list[Floats], forms: list[Form], codes: Codes
) -> tuple[list[Form], Codes]:
    """Note what shows that numbers with no unit are codes, or fit among those with one."""
    bare = [any(form.readings) and not form.unit for form in forms]
    if not any(bare):
        return forms, codes
    rows = np.flatnonzero(np.array(bare)[codes])
    text = (words if len(rows) == len(words) else words.gather(rows)).str.strip_chars()
    point, comma = (values[rows] for values in readings)
    keys = codes[rows].astype(np.intp) * (_WIDEST + 1)
    keys += np.minimum(text.str.len_bytes().to_numpy(), _WIDEST)
    zero, padded = (point == 0) | (comma == 0), text.str.contains(_LEADING_ZERO).to_numpy()
    for flag in (zero, np.floor(point) < point, np.floor(comma) < comma, padded):
        keys = 2 * keys + flag
    counts = np.bincount(keys)
    codes[rows] = (len(forms) - 1 + (counts > 0).cumsum())[keys]
    finer = [
        forms[(key >> 4) // (_WIDEST + 1)]._replace(
            width=(key >> 4) % (_WIDEST + 1),
            zero=bool(key & 8),
            fractions=(bool(key & 4), bool(key & 2)),
            padded=bool(key & 1),
        )
        for key in np.flatnonzero(counts).tolist()
    ]
    # The coarse forms keep their places, with no cell left.
    unused = Form(_NEITHER, "blank")
    return [unused if b else form for form, b in zip(forms, bare, strict=True)] + finer, codes
