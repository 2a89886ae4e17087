"""Warnings about the fit: whether it finished, and what its weights and intervals are worth."""

from collections.abc import Iterator

import numpy as np

from pricefit.core.inference import variance_inflation
from pricefit.core.moments import Moments
from pricefit.errors import Notice, listing
from pricefit.features.design import Design
from pricefit.training.config import FitConfig
from pricefit.training.fit.solve import FittedLine

INFLATED = 10.0


def convergence(fitted: FittedLine, config: FitConfig) -> Iterator[Notice]:
    if not fitted.fit.converged:
        other = " or leave learning_rate out" if config.method.learning_rate else ""
        yield Notice(
            "not_converged",
            f"Descent stopped after {fitted.fit.steps[-1]:,} steps, short of the optimum. "
            f"Raise max_iterations{other}.",
        )
    if not fitted.settled:
        yield Notice(
            "not_converged",
            "Huber's reweighting had not settled when its rounds ran out, as happens with few rows "
            "for each term. Use fewer features, or add penalty=ridge.",
        )
    if config.validate and not fitted.residuals.held_out:
        yield Notice("no_validation", "There are too few different rows to hold any out.")


def collinearity(design: Design, moments: Moments) -> Iterator[Notice]:
    # Powers of one number are collinear by construction, and are not read one by one.
    numbers = {(number.name, 1) for number in design.numbers}
    first_powers = np.flatnonzero([term.group in numbers for term in design.terms])
    if len(first_powers) < 2:
        return
    inflation = variance_inflation(moments.select(first_powers))
    names = [design.numbers[at].name for at in np.flatnonzero(inflation > INFLATED)]
    if names:
        yield Notice(
            "collinear_features",
            f"Nearly collinear: {listing(names)} (variance inflation up to "
            f"{inflation.max():,.0f}). Predictions are sound, but these weights should not be read "
            "one by one.",
        )
