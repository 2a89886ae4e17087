"""Fit the line and its folds as the options ask."""

from dataclasses import dataclass, replace

import numpy as np

from app.core.arrays import Floats
from app.core.fitting import Fit, Method, UnstableRateError, fit
from app.core.rank import find_basis
from app.errors import InvalidInputError, listing
from app.model.summary import PenaltyPath
from app.training.options import TrainOptions
from app.training.passes import Residuals, polish, residuals
from app.training.preparation import Prepared
from app.training.validation import Tuning, tune_alpha

# Polishing costs a pass. It is done where that is nothing, or where digits are at stake.
CHEAP_CELLS = 20_000
ILL_CONDITIONED = 1e-5


@dataclass(frozen=True)
class Solution:
    method: Method
    fit: Fit
    theta: Floats
    least_squares: bool
    calibrated: bool
    residuals: Residuals
    path: PenaltyPath | None


def solve(prepared: Prepared, options: TrainOptions) -> Solution:
    regression, folds, whole = prepared.regression, prepared.folds, prepared.whole
    method = _method(options, regression.design.term_names)
    tuning = Tuning(method.alpha, {}, None)
    if options.penalised and options.alpha is None:
        tuning = tune_alpha(folds, whole, method)
        method = replace(method, alpha=tuning.alpha)
    try:
        fitted = fit(whole, method)
    except UnstableRateError as error:
        raise _diverges(options, error.largest_stable_rate) from None

    theta = fitted.theta
    least_squares = fitted.converged and not options.penalised
    left_to_us = options.learning_rate is None and options.tolerance is None
    if least_squares and left_to_us and method.max_iterations and _worth_polishing(prepared):
        for _ in range(2):
            theta = polish(regression, whole, method, theta)

    calibrated = options.log_target or not least_squares
    fold_thetas = folds.fit_each(method, tuning.fold_alphas) if options.folds or calibrated else {}
    scored = residuals(regression, theta, fold_thetas, in_time=folds.in_time)
    return Solution(method, fitted, theta, least_squares, calibrated, scored, tuning.path)


def _method(options: TrainOptions, terms: list[str]) -> Method:
    method = Method(
        intercept=options.fit_intercept,
        standardize=options.standardize,
        alpha=options.alpha or 0.0,
        l1_ratio=options.lasso_share,
        seed=options.seed,
    )
    if options.solver == "normal_equation":
        return replace(method, normal_equation=True)
    return replace(
        method,
        learning_rate=options.learning_rate,
        max_iterations=options.max_iterations,
        tolerance=options.tolerance,
        start=options.init if isinstance(options.init, str) else _given_theta(options, terms),
    )


def _given_theta(options: TrainOptions, terms: list[str]) -> Floats:
    names = ["intercept", *terms] if options.fit_intercept else terms
    if len(options.init) != len(names):
        detail = f"init needs {len(names):,} numbers, in this order: {listing(names, 30)}."
        raise InvalidInputError("invalid_option", detail)
    return np.array(options.init if options.fit_intercept else [0.0, *options.init])


def _worth_polishing(prepared: Prepared) -> bool:
    terms = prepared.whole.without_target()
    if terms.count * len(terms.mean) <= CHEAP_CELLS:
        return True
    return find_basis(terms.correlation()).least_own_variance < ILL_CONDITIONED


def _diverges(options: TrainOptions, limit: float) -> InvalidInputError:
    # Rounded down, so that the figure quoted is itself stable.
    unit = 10.0 ** (np.floor(np.log10(limit)) - 3)
    largest = (np.ceil(limit / unit) - 1) * unit
    remedy = "" if options.standardize else " set standardize=true,"
    return InvalidInputError(
        "diverged",
        f"Descent diverges at learning_rate={options.learning_rate:g}. The largest stable rate for "
        f"this table is {largest:.4g}. Use a smaller one,{remedy} or leave learning_rate out.",
    )
