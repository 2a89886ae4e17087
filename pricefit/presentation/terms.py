"""The coefficient table and the equation, cut down to the terms that matter."""

from typing import NamedTuple

from pricefit.model.covariance.coefficients import USUAL_CONFIDENCE, Coefficient
from pricefit.model.model import Model
from pricefit.model.redaction import visible_coefficients

IN_EQUATION = 8
MOST_ROWS = 250


class Terms(NamedTuple):
    """`rows` start with the intercept. `unwritten` counts the weights that `equation` omits."""

    rows: list[Coefficient]
    equation: list[Coefficient]
    unwritten: int
    has_inference: bool


def leading_terms(model: Model) -> Terms:
    table = visible_coefficients(model, USUAL_CONFIDENCE)
    first = int(model.line.fit_intercept)
    weights = sorted(table[first:], key=lambda term: -(term.importance or 0))
    nonzero = [term for term in weights if term.estimate]
    return Terms(
        rows=table[:first] + weights[:MOST_ROWS],
        equation=nonzero[:IN_EQUATION],
        unwritten=len(nonzero[IN_EQUATION:]),
        has_inference=any(term.std_error is not None for term in table),
    )
