"""The coefficient table and the equation, cut down to the terms that matter."""

from typing import NamedTuple

from app.model.coefficients import Coefficient, coefficient_table
from app.model.model import Model

LEVEL = 0.95
IN_EQUATION = 8
MOST_ROWS = 250


class Terms(NamedTuple):
    """`rows` hold the intercept and then the weightiest terms, of the `total`."""

    rows: list[Coefficient]
    total: int
    equation: list[Coefficient]
    has_inference: bool


def leading_terms(model: Model) -> Terms:
    table = coefficient_table(model.line, model.moments, LEVEL)
    first = int(model.line.fit_intercept)
    weights = sorted(table[first:], key=lambda term: -(term.importance or 0))
    return Terms(
        rows=table[:first] + weights[:MOST_ROWS],
        total=len(weights),
        equation=weights[:IN_EQUATION],
        has_inference=any(term.std_error is not None for term in table),
    )
