"""Warnings about the fit: whether it finished, and what its weights and intervals are worth."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from pricefit.core.inference import variance_inflation
from pricefit.core.moments import Moments
from pricefit.errors import Notice, listing
from pricefit.features.design import Design
from pricefit.options.pricing import USUAL_LEVEL
from pricefit.training.config import FitConfig
from pricefit.training.fit.solve import FittedLine
from pricefit.training.report import held_out_errors

INFLATED = 10.0
BANDS = 5
FEWEST_BAND_ROWS = 40
COVERAGE_ROWS = 50_000
UNEVEN = 0.07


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


def uneven_coverage(fitted: FittedLine) -> Iterator[Notice]:
    """One width for every price fails where errors grow with the price."""
    if not fitted.residuals.held_out:
        return
    prices, estimates = fitted.residuals.held_out.sample()
    if len(prices) < BANDS * FEWEST_BAND_ROWS:
        return
    every = slice(None, None, -(-len(prices) // COVERAGE_ROWS))
    estimates = estimates[every]
    errors = held_out_errors(fitted)[every]
    width = (
        np.quantile(errors, USUAL_LEVEL)
        if fitted.regression.log_target or not fitted.least_squares
        else ndtri((1 + USUAL_LEVEL) / 2) * (fitted.residuals.rss / fitted.moments.weight) ** 0.5
    )
    bands = np.array_split((errors <= width)[np.argsort(estimates)], BANDS)
    covered = np.array([band.mean() for band in bands])
    chance = 4 * np.sqrt(USUAL_LEVEL * (1 - USUAL_LEVEL) / len(bands[-1]))
    if np.ptp(covered) > 2 * UNEVEN + chance:
        remedy = (
            ""
            if fitted.regression.log_target
            else " With log_target=true or auto=true it grows with the price."
        )
        yield Notice(
            "uneven_coverage",
            f"From the cheapest fifth of the estimates to the dearest, {USUAL_LEVEL:.0%} intervals "
            f"held {', '.join(f'{share:.0%}' for share in covered)} of the unseen prices, so their "
            f"width does not suit every price.{remedy}",
        )
