"""Leaving out the rows that are plainly not data: empty ones and repeated headers."""

from dataclasses import replace

import numpy as np

from pricefit.tables.cells import Body, Positions


def trim(body: Body, titles: list[str]) -> Body:
    body = body.without(_empty_rows(body))
    repeats = _repeated_headers(body, titles)
    return replace(body.without(repeats), repeated_headers=body.row_numbers[repeats].tolist())


def _empty_rows(body: Body) -> Positions:
    if any(c.numbers is not None and not c.numbers.has_nulls() for c in body.columns):
        return np.arange(0)
    rows = np.flatnonzero(body.columns[-1].blank())
    for cells in body.columns[:-1]:
        if len(rows):
            rows = rows[cells.take(rows).blank()]
    return rows


def _repeated_headers(body: Body, titles: list[str]) -> Positions:
    named = [(title, c.words) for title, c in zip(titles, body.columns, strict=True) if title]
    rows = None
    for title, words in named:
        if words is None or len(named) < 2:
            return np.arange(0)
        if rows is None:
            rows = words.str.contains(title, literal=True).arg_true().to_numpy().astype(np.int64)
        if len(rows):
            same = words.gather(rows).str.strip_chars(" \ufeff") == title
            rows = rows[same.fill_null(False).to_numpy()]
    return np.arange(0) if rows is None else rows
